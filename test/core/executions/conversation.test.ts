import { expect, test, vi } from "vitest";
import { gate, newAgent, until, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { newKey, newUser, newWorkspace, runCron } from "../../support/setup.ts";
import { age } from "./age.ts";

vi.setConfig({ testTimeout: 60_000 });

const allHeard = ({ messages }) => messages.join(",");
const contents = async (actor, input = {}) =>
  (await useTool(actor, "get_chat_history", { agent_name: "worker", ...input })).map(
    ({ role, content }) => `${role}: ${content}`,
  );

test("callers never share a conversation, and a caller can name several", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team, allHeard);
  const other = await newKey(team);

  await ok(agent.chat("a"));
  await ok(other.post(`${agent.path}/chat`, { message: "b" }));
  await ok(agent.chat("c", { chat_session_id: "side" }));
  await ok(agent.chat("d", { parallel: true }));
  const last = await ok(agent.chat("e"));

  expect(await contents(team)).toEqual(["user: a", "assistant: a", "user: e", "assistant: a,e"]);
  expect(await contents(team, { before: last.execution_id })).toEqual(["user: a", "assistant: a"]);
  expect(await contents(team, { chat_session_id: "side" })).toEqual(["user: c", "assistant: c"]);
  expect(await contents(other)).toEqual(["user: b", "assistant: b"]);
});

test("turns run one at a time and in order, while a task passes them", async () => {
  const held = gate();
  const agent = await newAgent(await newWorkspace(), async (prompt) => {
    if (prompt.message === "a") await held.passed();
    return allHeard(prompt);
  });
  const turns = [];
  for (const message of "abc") turns.push(await agent.start(message, { parallel: false }));

  expect(await agent.run("task")).toMatchObject({ response: "task" });
  expect(await agent.read(turns[1])).toMatchObject({ status: "queued" });
  held.open();
  expect(await agent.ended(turns[2])).toMatchObject({ response: "a,b,c" });
});

test("a task with inject_result starts afresh, and later turns know of it", async () => {
  const agent = await newAgent(await newWorkspace(), allHeard);
  await ok(agent.chat("a"));
  expect(await agent.run("task", { inject_result: true })).toMatchObject({ response: "task" });
  expect(await ok(agent.chat("b"))).toMatchObject({ response: "a,task,b" });
});

test("what an agent hands to itself comes back to the conversation that it was having", async () => {
  const team = await newWorkspace();
  const handOver = { agent_name: "worker", message: "research", parallel: true, inject_result: true };
  const agent = await newAgent(team, ({ message, results }) =>
    message === "start" && results.length === 0
      ? [{ call: "chat_with_agent", with: handOver }]
      : `Did ${message}`,
  );
  await ok(agent.chat("start"));
  expect(await contents(team)).toContain("assistant: Did research");
});

test("a long response is read in pages", async () => {
  const team = await newWorkspace();
  const response = "0123456789".repeat(12_000);
  const agent = await newAgent(team, () => response);

  let page = await ok(agent.chat("Go"));
  let whole = page.response;
  while (page.next_offset) {
    page = await ok(team.get(`${agent.path}/executions/${page.execution_id}?offset=${page.next_offset}`));
    whole += page.response;
  }

  expect(whole).toBe(response);
  const { executions } = await useTool(team, "list_recent_executions", { agent_name: "worker" });
  expect(executions).toMatchObject([{ response: response.slice(0, 500), next_offset: 500 }]);
});

test("lists filter before they limit, activity is counted, and a stranger sees none of it", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team, ({ message }) =>
    message === "bad" ? new Response(null, { status: 400 }) : "Fine",
  );
  const stranger = await newUser(team);
  const failed = await agent.run("bad");
  await agent.run("good");
  await ok(agent.chat("hello"));

  expect(
    await useTool(team, "list_recent_executions", { agent_name: "worker", status: "failed", limit: 0 }),
  ).toMatchObject({
    execution_count: 1,
    executions: [{ id: failed.execution_id }],
  });
  expect(await useTool(team, "get_agent_activity_summary", { hours: 999 })).toEqual({
    ...{ agent_name: "all", hours: 168, total_activities: 3, by_agent: { worker: 3 } },
    by_type: { task: { failed: 1, success: 1 }, chat: { success: 1 } },
  });
  expect((await ok(team.get("/api/executions"))).executions).toHaveLength(3);
  expect((await ok(stranger.get("/api/executions"))).executions).toEqual([]);
  expect(await useTool(stranger, "get_agent_activity_summary")).toMatchObject({ total_activities: 0 });
  expect(
    await useTool(stranger, "get_execution_result", {
      agent_name: "worker",
      execution_id: failed.execution_id,
    }),
  ).toEqual({
    error: "Access denied",
    reason: "Agent 'worker' not found or not accessible",
  });
});

test("work is forgotten after 30 days, unless it has not ended", async () => {
  const [team, held] = [await newWorkspace(), gate()];
  const agent = await newAgent(team, ({ message }) =>
    message === "slow" ? held.passed().then(() => "Late") : "Fine",
  );
  const { loop_id } = await ok(team.post(`${agent.path}/loops`, { message: "old", max_runs: 1 }));
  await until(() => ok(team.get(`/api/loops/${loop_id}`)), { status: "completed" });
  await agent.start("slow");
  await age(agent, 31 * 86_400_000);
  await agent.run("new");

  await runCron();

  expect((await ok(team.get("/api/executions"))).executions.map(({ message }) => message)).toEqual([
    "new",
    "slow",
  ]);
  expect((await ok(team.get("/api/loops"))).loops).toEqual([]);
  held.open();
});

test("someone with whom an agent is shared sees only the work that they asked for", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team);
  const colleague = await newUser(team);
  await ok(team.post(`${agent.path}/share`, { email: colleague.email }));
  const { fan_out_id, results } = await ok(
    team.post(`${agent.path}/fan-out`, { tasks: [{ id: "a", message: "private" }] }),
  );
  const { loop_id } = await ok(team.post(`${agent.path}/loops`, { message: "private", max_runs: 1 }));
  await ok(colleague.post(`${agent.path}/chat`, { message: "mine" }));

  for (const path of ["/api/executions", `${agent.path}/executions`])
    expect((await ok(colleague.get(path))).executions).toMatchObject([{ message: "mine" }]);
  for (const path of ["/api/fan-outs", "/api/loops", `${agent.path}/logs`])
    expect(JSON.stringify(await ok(colleague.get(path)))).not.toMatch(/private|fo_/);
  expect((await colleague.get(`${agent.path}/fan-out/${fan_out_id}`)).status).toBe(404);
  expect((await colleague.post(`${agent.path}/executions/${results[0].execution_id}/cancel`)).status).toBe(
    404,
  );
  expect((await colleague.post(`/api/loops/${loop_id}/stop`)).status).toBe(403);
  expect((await ok(team.get("/api/executions"))).executions).toHaveLength(3);
});
