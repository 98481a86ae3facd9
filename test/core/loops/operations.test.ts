import { expect, test, vi } from "vitest";
import { gate, newAgent, until, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { newUser, newWorkspace } from "../../support/setup.ts";

vi.setConfig({ testTimeout: 60_000 });

/** A loop on an agent that gives these replies in turn, at $0.20 each. Null is a failure. */
async function startLoop(replies: (string | null)[] | (() => Promise<string>), rules: object) {
  const team = await newWorkspace();
  const script = Array.isArray(replies)
    ? ({ message }) => replies[Number.parseInt(message, 10) - 1] ?? new Response(null, { status: 400 })
    : replies;
  const agent = await newAgent(team, script, {
    runtime: { prices: { input: 1000, output: 5000 } },
    timeout_seconds: 60,
  });
  const started = await useTool(team, "run_agent_loop", {
    agent_name: "worker",
    message: "{{run}}",
    max_runs: 5,
    ...rules,
  });
  const { loop_id } = started;
  const status = () => useTool(team, "get_loop_status", { loop_id });
  const stop = () => useTool(team, "stop_loop", { loop_id });
  return {
    team,
    agent,
    started,
    status,
    stop,
    ended: () => until(status, { completed_at: expect.any(String) }),
  };
}

test("each run gets its number and the end of the last successful reply", async () => {
  const long = `${"x".repeat(3000)} $& {{run}}`;
  const rules = { message: "{{run}}:{{previous_response}}", max_runs: 3, on_failure: "continue" };
  const { team, agent, started, ended } = await startLoop([long, null, "Last"], rules);
  expect(started).toEqual({
    success: true,
    loop_id: expect.stringMatching(/^loop_/),
    status: "queued",
    agent_name: "worker",
    max_runs: 3,
    on_failure: "continue",
  });

  expect(await ended()).toMatchObject({
    ...{
      status: "completed_with_errors",
      runs_completed: 3,
      failed_runs: 1,
      last_response: "Last",
      total_cost: 0.4,
    },
    runs: [
      { run_number: 1, response_preview: "x".repeat(500), cost: 0.2 },
      { status: "failed" },
      { run_number: 3 },
    ],
  });
  expect(agent.model.prompts.map(({ messages }) => messages)).toEqual([
    ["1:"],
    [`2:${long.slice(-2000)}`],
    [`3:${long.slice(-2000)}`],
  ]);
  expect((await ok(team.get("/api/loops"))).loops).toMatchObject([{ loop_id: started.loop_id }]);
  expect((await ok((await newUser(team)).get("/api/loops"))).loops).toEqual([]);
});

const SAME = ["a b", " a\nb ", "a  b", "a b", "a b"];

test.for([
  ["completed", "max_runs_reached", 2, ["a", "b"], { max_runs: 2, stop_signal: " " }],
  ["completed", "stop_signal_matched", 2, ["a", "so [[DONE]]."], { max_runs: 2, stop_signal: " [[DONE]] " }],
  ["stopped", "no_progress", 3, SAME, { max_runs: 3 }],
  ["completed", "max_runs_reached", 5, SAME, { no_progress_threshold: 0 }],
  ["stopped", "budget_exhausted", 2, [..."abc"], { max_cost_usd: 0.3 }],
  ["completed", "max_runs_reached", 2, [..."abc"], { max_cost_usd: 0.3, max_runs: 2 }],
  ["stopped", "deadline_exceeded", 1, [..."abc"], { max_duration_seconds: 60, delay_seconds: 60 }],
  ["failed", "error", 2, ["a", null], {}],
  [
    "failed",
    "max_consecutive_failures",
    4,
    [null, "a", null, null],
    { on_failure: "continue", max_consecutive_failures: 2 },
  ],
] as const)(
  "a loop ends %s with %s after %i runs",
  async ([status, stop_reason, runs_completed, replies, rules]) => {
    const { agent, ended } = await startLoop([...replies], rules);
    expect(await ended()).toMatchObject({ status, stop_reason, runs_completed });
    expect(agent.model.prompts).toHaveLength(runs_completed);
  },
);

test("a stop lets the current run finish, and outranks no progress", async () => {
  const held = gate();
  let asked = 0;
  const { status, stop, ended } = await startLoop(
    async () => (++asked === 2 && (await held.passed())) || "Same",
    { no_progress_threshold: 2 },
  );
  await until(status, { status: "running", runs: [{ status: "success" }, { status: "running" }] });

  expect(await stop()).toMatchObject({ status: "stopping" });
  held.open();

  expect(await ended()).toMatchObject({
    status: "stopped",
    stop_reason: "user_stopped",
    runs: [{}, { status: "success" }],
  });
  expect(await stop()).toMatchObject({ status: "already_done" });
});

test("runs are a delay apart", async () => {
  const { runs } = await (await startLoop([..."ab"], { max_runs: 2, delay_seconds: 1 })).ended();
  expect(Date.parse(runs[1].started_at) - Date.parse(runs[0].completed_at)).toBeGreaterThanOrEqual(1000);
});

test("a stop during the delay ends the loop at once", async () => {
  const { status, stop, ended } = await startLoop([..."ab"], { delay_seconds: 3600 });
  await until(status, { runs_completed: 1 });
  await stop();
  expect(await ended()).toMatchObject({
    stop_reason: "user_stopped",
    error: null,
    runs_completed: 1,
    runs: [{ status: "success" }],
  });
});

test.for([
  [{ timeout_per_run: 61 }, "loop_timeout_exceeds_agent_cap", "timeout_per_run"],
  [{ timeout_per_run: 20, max_duration_seconds: 19 }, "invalid_input", "max_duration_seconds"],
  [{ no_progress_threshold: 1 }, "invalid_input", "no_progress_threshold"],
  [{ message: "{{previous_response}}".repeat(101) }, "invalid_input", "message"],
  [{ agent_name: undefined }, "invalid_input", "agent_name"],
  [{ model: "a b" }, "invalid_model", "model"],
] as const)("bad rules start nothing (%#)", async ([rules, code, field]) => {
  const { team, started } = await startLoop([], rules);
  expect(started).toMatchObject({ code, fields: { [field]: expect.any(String) } });
  expect((await ok(team.get("/api/loops"))).loops).toEqual([]);
});
