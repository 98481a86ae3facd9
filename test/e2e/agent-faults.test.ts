// workerd is killed with SIGKILL. No cron runs afterwards, so alarms alone have to bring the work back.
import { expect, test } from "vitest";
import { gate, newAgent, until, useTool } from "../support/agents.ts";
import { ok } from "../support/clients/actor.ts";
import { newServer } from "../support/make.ts";
import { atEnd } from "./support/cleanup.ts";
import { STORAGES, startPatchbay } from "./support/patchbay.ts";

const SLOW = { timeout: 150_000 };

/** An agent with one tool, `write`, which holds up the call that says "held" until the gate opens. */
async function setUp(script, options = {}) {
  const patchbay = await startPatchbay(options);
  const held = gate();
  const written: string[] = [];
  async function run({ text }) {
    written.push(text);
    if (text === "held") await held.passed();
    return `Wrote ${text}`;
  }
  const files = await newServer(patchbay.admin, { tools: [{ name: "write", run }] }, { name: "files" });
  const agent = await newAgent(patchbay.admin, (prompt) => script(prompt, held), {
    grants: ["files"],
    max_parallel: 10,
  });
  atEnd(() => Promise.all([held.open(), files.stop(), agent.model.stop()]));
  async function crash() {
    await patchbay.restart({ crash: true });
    held.open();
  }
  return { admin: patchbay.admin, agent, held, written, crash };
}

const write = (text: string) => ({ call: "files__write", with: { text } });

test.for(STORAGES)(
  "a chat on %s goes on from its last step, and a call in flight is not repeated",
  SLOW,
  async (storage) => {
    const script = ({ results }) =>
      results.length > 0 ? results.join(" | ") : ["first", "held", "last"].map(write);
    const { agent, written, crash } = await setUp(script, { storage });
    const turn = await agent.start("Write them", { parallel: false });
    const queued = await agent.start("Write them", { parallel: false, model: "queued" });
    await until(async () => written, ["first", "held"]);

    await crash();

    const { response, input_tokens, execution_log } = await agent.ended(turn);
    expect(response).toMatch(/^Wrote first \| .*outcome is unknown.* \| Wrote last$/);
    expect(input_tokens).toBe(200);
    expect(execution_log.filter(({ kind }) => kind === "tool_call")).toHaveLength(3);
    expect(await agent.ended(queued)).toMatchObject({ response: "Wrote first | Wrote held | Wrote last" });
    expect(written).toEqual(["first", "held", "last", "first", "held", "last"]);
    expect(agent.model.prompts).toHaveLength(4);
  },
);

test(
  "an interrupted model request is retried, and a caller who was cut off joins the same turn",
  SLOW,
  async () => {
    const script = async ({ results }, held) =>
      results.length > 0 ? held.passed().then(() => "Done") : [write("once")];
    const { agent, written, crash } = await setUp(script);
    const cutOff = agent.chat("Go").catch(() => "cut off");
    await until(async () => agent.model.prompts, { length: 2 });

    await crash();

    expect(await cutOff).toBe("cut off");
    expect(await ok(agent.chat("Go"))).toMatchObject({ response: "Done", replayed: true });
    expect(agent.model.prompts.map(({ results }) => results.length)).toEqual([0, 1, 1]);
    expect(written).toEqual(["once"]);
  },
);

test("a loop survives a crash in a run and one in its delay, and does each run once", SLOW, async () => {
  const script = async ({ message, results }, held) => {
    if (results.length === 0) return [write(message)];
    if (message === "2") await held.passed();
    return `Run ${message}`;
  };
  const { admin, agent, written, crash } = await setUp(script);
  const { loop_id } = await ok(
    admin.post(`${agent.path}/loops`, { message: "{{run}}", max_runs: 3, delay_seconds: 3 }),
  );
  const status = () => ok(admin.get(`/api/loops/${loop_id}`));

  await until(async () => agent.model.prompts, { length: 4 });
  await crash();
  await until(status, { runs_completed: 2 });
  await crash();

  expect(await until(status, { status: "completed" })).toMatchObject({
    runs_completed: 3,
    failed_runs: 0,
    last_response: "Run 3",
  });
  expect(written).toEqual(["1", "2", "3"]);
});

test("a fan-out that is killed at full speed loses no task and repeats no call", SLOW, async () => {
  const { admin, agent, written, crash } = await setUp(
    ({ message, results }) => results[0] ?? [write(message)],
    { isolates: 2 },
  );
  const tasks = Array.from({ length: 50 }, (_, index) => ({ id: `t${index}`, message: `${index}` }));
  const { fan_out_id } = await ok(
    admin.post(`${agent.path}/fan-out`, { tasks, max_concurrency: 10, async_mode: true }),
  );
  await expect.poll(() => written.length, { timeout: 60_000, interval: 5 }).toBeGreaterThanOrEqual(15);

  await crash();

  const { results } = await until(() => ok(admin.get(`${agent.path}/fan-out/${fan_out_id}`)), {
    status: "completed",
    completed: 50,
  });
  expect(new Set(written).size).toBe(written.length);
  for (const { message, response } of results)
    expect(response).toMatch(new RegExp(`^Wrote ${message}$|outcome is unknown`));
});

test("calls that outlast the wait get receipts, which re-sends to any isolate join", SLOW, async () => {
  const script = ({ message }, held) => held.passed().then(() => message);
  const { admin, agent, held } = await setUp(script, {
    isolates: 2,
    settings: { MCP_CHAT_TIMEOUT_MS: "300" },
  });
  const task = (message: string) =>
    useTool(admin, "chat_with_agent", { agent_name: "worker", message, parallel: true });
  const batch = () => useTool(admin, "fan_out", { agent_name: "worker", tasks: [{ id: "c", message: "c" }] });

  const [a, b, c] = await Promise.all([task("a"), task("b"), batch()]);

  expect([a, b]).toMatchObject(Array(2).fill({ status: "queued_timeout", agent: "worker" }));
  expect(c).toMatchObject({ status: "fan_out_timeout", agent: "worker", task_count: 1 });
  expect([await task("a"), await task("a"), await batch()]).toEqual(
    [a, a, c].map((receipt) => ({ ...receipt, replayed: true })),
  );
  held.open();
  const ended = await Promise.all([a.execution_id, b.execution_id, ...c.execution_ids].map(agent.ended));
  expect(ended.map(({ response }) => response)).toEqual(["a", "b", "c"]);
  expect(agent.model.prompts).toHaveLength(3);
});
