// Ways to get more through an agent than one has oneself.
import { describe, expect, test, vi } from "vitest";
import { gate, setDefaultModel, until, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { agentKey } from "../../support/fleet.ts";
import { newServer, newUser, newWorkspace } from "../../support/setup.ts";

vi.setConfig({ testTimeout: 60_000 });

const order = (call: string, input = {}) => JSON.stringify({ call, with: input });

/** `front` is shared with two members. Told an `order`, an agent makes that call and repeats the result. */
async function office() {
  const [team, held] = [await newWorkspace(), gate()];
  await newServer(team, {}, { name: "docs" });
  const model = await setDefaultModel(team, async ({ message, messages, results }) => {
    if (message === "wait") await held.passed();
    return message.startsWith("{") ? (results[0] ?? [JSON.parse(message)]) : messages.join(" | ");
  });
  await ok(team.post("/api/agents", { name: "front", grants: ["docs"] }));
  const [ann, bob] = [await newUser(team), await newUser(team)];
  for (const { email } of [ann, bob]) await ok(team.post("/api/agents/front/share", { email }));
  const tell = async (actor, message: string, more = {}, agent = "front") =>
    (await ok(actor.post(`/api/agents/${agent}/chat`, { message, parallel: true, ...more }))).response;
  return { team, held, model, ann, bob, tell };
}

const ECHO = order("docs__echo", { text: "reached" });

describe.concurrent("an agent", () => {
  test("keeps apart what it does for two people", async () => {
    const { team, ann, bob, tell } = await office();
    await ok(team.post("/api/agents", { name: "back" }));
    await ok(team.post("/api/agents/front/permissions/back"));
    const pass = (message: string) => order("chat_with_agent", { agent_name: "back", message });
    const lookBack = order("list_recent_executions", { agent_name: "back" });

    await tell(ann, pass("salary"));

    expect(await tell(bob, pass("hello"))).not.toContain("salary");
    expect(await tell(bob, lookBack)).not.toContain("salary");
    expect(await tell(ann, lookBack)).toContain("salary");
    expect(await tell(ann, pass("again"))).toContain("salary | again");
  });

  test("does not tell a colleague's subscriber of other people's tasks", async () => {
    const { team, ann, bob, tell } = await office();
    await ok(bob.post("/api/agents", { name: "listener" }));
    await ok(bob.post("/api/agents/listener/permissions/front"));
    await useTool(bob, "subscribe_to_event", {
      ...{ agent_name: "listener", source_agent: "front", event_type: "agent.task.completed" },
      target_message: "{{payload.summary_or_error}}",
    });

    await tell(ann, "salary");
    await tell(bob, "weather");

    await until(() => ok(team.get("/api/agents/listener/executions")), {
      executions: [{ message: expect.stringContaining("weather") }],
    });
  });

  test("cannot get round allowed_tools by giving itself the work", async () => {
    const { ann, tell } = await office();
    const handOn = (more = {}) =>
      order("chat_with_agent", { agent_name: "front", message: ECHO, parallel: true, ...more });
    const reply = async (...told) => JSON.parse(await tell(ann, ...told)).response;
    const narrow = { allowed_tools: ["chat_with_agent"] };

    expect(await reply(handOn())).toBe("reached");
    expect(await reply(handOn(), narrow)).toContain("Unknown tool");
    expect(await reply(handOn({ allowed_tools: ["docs__echo"] }), narrow)).toContain("Unknown tool");
  });

  test("cannot keep a revoked grant through the agents that it created", async () => {
    const { team, tell } = await office();
    await tell(team, order("create_agent", { name: "child", grants: ["docs"] }));
    await tell(team, order("create_agent", { name: "grandchild", grants: ["docs"] }), {}, "child");
    expect(await tell(team, ECHO, {}, "grandchild")).toBe("reached");

    await ok(team.put("/api/agents/front/settings", { grants: [] }));

    for (const agent of ["child", "grandchild"])
      expect(await tell(team, ECHO, { system_prompt: "Again" }, agent)).toContain("Unknown tool");
  });

  test("ends the loop of someone who has lost access to it", async () => {
    const { team, held, model, ann } = await office();
    const { loop_id } = await ok(ann.post("/api/agents/front/loops", { message: "wait", max_runs: 3 }));
    await ok(team.delete(`/api/agents/front/share/${ann.email}`));

    held.open();

    await until(() => ok(team.get(`/api/loops/${loop_id}`)), {
      status: "failed",
      error: expect.stringContaining("no longer has access"),
    });
    expect(model.prompts).toHaveLength(1);
  });

  test("names the run that it calls from when it uses its lasting key", async () => {
    const { team, held, ann } = await office();
    const itself = await agentKey(team, "front");
    const { execution_id } = await ok(ann.post("/api/agents/front/chat", { message: "wait", async: true }));
    const aside = { message: "aside", parallel: true, inject_result: true };
    const send = (from: string) => itself.post("/api/agents/front/chat", { ...aside, execution_id: from });

    expect((await send("ex_other")).body.fields).toHaveProperty("execution_id");
    await ok(send(execution_id));
    held.open();

    const history = () => ok(ann.get("/api/agents/front/chat/history"));
    await until(
      history,
      ["wait", "wait", "aside", "aside"].map((content) => ({ content })),
    );
    expect((await send(execution_id)).status).toBe(400);
  });
});

test("a turn whose client gave up is joined by its re-send", async () => {
  const { team, held, model } = await office();
  const client = rpcClient(team);
  await client.initialize();
  const turn = { agent_name: "front", message: "wait" };
  const first = client.send("tools/call", { name: "chat_with_agent", arguments: turn }, { id: 70 });
  await client.post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 70 } });
  // Its headers come with the first keep-alive, long after the call has started to listen for its cancellation.
  const response = await first;
  held.open();
  await response.text();

  expect(await useTool(team, "chat_with_agent", turn)).toMatchObject({ response: "wait", replayed: true });
  expect(model.prompts).toHaveLength(1);
});

test("an agent's grants can be saved with a tool that its server has stopped listing", async () => {
  const team = await newWorkspace();
  await setDefaultModel(team);
  const tools = ["old", "new"].map((name) => ({ name, run: () => name }));
  await newServer(team, { tools }, { name: "docs" });
  await ok(team.post("/api/agents", { name: "front", grants: ["docs@old"] }));
  tools.shift();
  await ok(team.post("/api/servers/docs/sync"));
  expect((await team.post("/api/agents", { name: "other", grants: ["docs@old"] })).status).toBe(400);

  const saved = await ok(team.put("/api/agents/front/settings", { grants: ["docs@old+new"] }));

  expect(saved.grants).toEqual(["docs@old+new"]);
});
