import { expect, test, vi } from "vitest";
import { gate, newAgent, until, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { silence } from "../../support/http/replies.ts";
import { newWorkspace } from "../../support/setup.ts";

vi.setConfig({ testTimeout: 60_000 });

const tasksOf = (...messages: string[]) => messages.map((message, index) => ({ id: `t${index}`, message }));

async function setUp(script, fields = {}) {
  const team = await newWorkspace();
  const agent = await newAgent(team, script, fields);
  const fanOut = (tasks: object[], more = {}) =>
    useTool(team, "fan_out", { agent_name: "worker", tasks, ...more });
  const poll = (fan_out_id: string, agent_name = "worker") =>
    useTool(team, "get_fan_out_result", { agent_name, fan_out_id });
  return { team, agent, fanOut, poll };
}

test("results keep their order, and one failure stops no other task", async () => {
  const { team, fanOut, poll } = await setUp(async ({ message }) => {
    if (message === "slow") await scheduler.wait(300);
    return message === "bad" ? new Response(null, { status: 400 }) : message;
  });

  const reply = await fanOut(tasksOf("slow", "bad", "quick"));

  expect(reply).toMatchObject({
    status: "completed",
    total: 3,
    completed: 2,
    failed: 1,
    fan_out_id: expect.stringMatching(/^fo_/),
  });
  expect(reply.results).toMatchObject([
    { id: "t0", status: "completed", response: "slow" },
    { id: "t1", status: "failed", error_code: "model_failed" },
    { id: "t2", status: "completed", response: "quick" },
  ]);
  expect(await poll(reply.fan_out_id)).toMatchObject({
    status: "partial",
    results: [
      { task_id: "t0", status: "success", message: "slow" },
      { status: "failed" },
      { status: "success" },
    ],
  });
  expect((await ok(team.get("/api/fan-outs"))).fan_outs).toMatchObject([
    { agent_name: "worker", status: "partial", total: 3, failed: 1 },
  ]);
});

test.for([
  [2, 5, 2],
  [5, 3, 3],
])(
  "with max_concurrency %i and max_parallel %i, %i tasks run at once",
  async ([max_concurrency, max_parallel, expected]) => {
    const held = gate();
    const { agent, fanOut, poll } = await setUp(() => held.passed().then(() => "Done"), { max_parallel });

    const receipt = await fanOut(tasksOf(..."abcdefg"), { max_concurrency, async_mode: true });

    expect(receipt).toMatchObject({ status: "accepted", total: 7 });
    await expect.poll(() => agent.model.prompts).toHaveLength(expected);
    expect(
      (await poll(receipt.fan_out_id)).results.filter(({ status }) => status === "running"),
    ).toHaveLength(expected);
    held.open();
    await until(() => poll(receipt.fan_out_id), { status: "completed", completed: 7 });
  },
);

test("a batch that is sent again is joined, and a reworded one is not", async () => {
  const { agent, fanOut } = await setUp(undefined);
  const [first, second] = await Promise.all([fanOut(tasksOf("a", "b")), fanOut(tasksOf("a", "b"))]);

  expect([first, second].map(({ replayed }) => replayed).sort()).toEqual([true, undefined]);
  expect(second).toMatchObject({ fan_out_id: first.fan_out_id, completed: 2 });
  expect((await fanOut(tasksOf("a", "c"))).fan_out_id).not.toBe(first.fan_out_id);
  expect(agent.model.prompts).toHaveLength(4);
});

test("its deadline ends the wait and not the work, which can be cancelled", async () => {
  const { team, agent, fanOut, poll } = await setUp(({ message }) =>
    message === "quick" ? "Done" : silence(),
  );

  const reply = await fanOut(tasksOf("quick", "slow", "queued"), { timeout_seconds: 10, max_concurrency: 1 });

  expect(reply).toMatchObject({
    status: "deadline_exceeded",
    results: [{ status: "completed" }, { status: "running" }, { status: "running" }],
  });
  expect(await ok(team.post(`${agent.path}/fan-out/${reply.fan_out_id}/cancel`))).toEqual({ cancelled: 2 });
  expect(await poll(reply.fan_out_id)).toMatchObject({ status: "partial", failed: 2 });
});

test("long responses share one page, and short ones stay whole", async () => {
  const { fanOut } = await setUp(({ message }) => "x".repeat(Number(message)));
  const { results } = await fanOut(tasksOf("60000", "10000", "40000"));
  expect(results.map(({ response, next_offset }) => [response.length, next_offset])).toEqual([
    [20_000, 20_000],
    [10_000, undefined],
    [20_000, 20_000],
  ]);
});

test("bad input starts nothing, and malformed, unknown and foreign ids get one answer", async () => {
  const { team, agent, fanOut, poll } = await setUp(undefined);
  const one = { id: "a", message: "Go" };
  for (const tasks of [[], [one, one], [{ ...one, id: "a b" }], tasksOf(..."x".repeat(51))])
    expect(await fanOut(tasks)).toMatchObject({ code: "invalid_input" });
  expect(await fanOut([one], { model: "--help" })).toMatchObject({ code: "invalid_model" });
  expect(agent.model.prompts).toEqual([]);

  await newAgent(team, undefined, { name: "other" });
  for (const id of [(await fanOut([one])).fan_out_id, "fo_unknown", "'; --"])
    expect(await poll(id, "other")).toEqual({
      code: "not_found",
      error: `Fan-out '${id}' not found or not accessible`,
    });
});
