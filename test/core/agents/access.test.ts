import { expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { agentKey, lendOut, withAgents } from "../../support/fleet.ts";
import { newUser, newWorkspace } from "../../support/setup.ts";

const call = async (actor, tool: string, args = {}) =>
  JSON.parse((await rpcClient(actor).call(tool, args)).text);
const chat = (actor, agent_name: string) => call(actor, "chat_with_agent", { agent_name, message: "hi" });

test("an agent key follows the matrix and has none of its owner's rights", async () => {
  const team = await newWorkspace();
  await withAgents(team, ["one", "two"]);
  const one = await agentKey(team, "one");

  expect(await chat(one, "two")).toEqual({
    error: "Access denied",
    reason: "Permission denied: Agent 'one' is not permitted to communicate with 'two'",
  });
  expect((await one.get("/api/users")).status).toBe(403);
  expect((await one.post("/api/agents/one/permissions/two")).status).toBe(403);
  await ok(team.put("/api/agents/one/permissions", { permitted_agents: ["two"] }));
  expect((await chat(one, "two")).response).toBe("You said: hi");
  expect((await one.post("/api/agents/two/stop")).status).toBe(403);
  await ok(team.delete("/api/agents/one/permissions/two"));
  expect((await chat(one, "two")).error).toBe("Access denied");
  await agentKey(team, "one");
  expect((await one.get("/api/agents")).status).toBe(401);
});

test("the system agent skips the matrix until it is turned off", async () => {
  const team = await newWorkspace();
  await withAgents(team, ["one"]);
  const turn = (enabled: boolean) => ok(team.put("/api/settings/system-agent", { enabled }));
  const { agent_name } = await turn(true);
  const system = await agentKey(team, agent_name);

  expect((await chat(system, "one")).response).toBe("You said: hi");
  expect((await team.delete(`/api/agents/${agent_name}`)).status).toBe(403);
  await turn(false);
  expect((await system.get("/api/agents")).status).toBe(401);
  await turn(true);
  expect((await ok(team.get(`/api/agents/${agent_name}/key`))).scope).toBe("system");
});

test("an exposed agent's tool is there only for those who may use the agent", async () => {
  const team = await newWorkspace();
  await withAgents(team, ["my-bot", "my.bot", "agent"]);
  const [friend, stranger] = [await newUser(team), await newUser(team)];
  const expose = async (name: string) =>
    (await ok(team.put(`/api/agents/${name}/mcp-exposed`, { enabled: true }))).tool_name;
  const tool = await expose("my-bot");
  await ok(team.post("/api/agents/my-bot/share", { email: friend.email }));

  expect(await rpcClient(friend).toolNames("chat_with_my")).toEqual(["chat_with_my_bot"]);
  expect(await rpcClient(stranger).toolNames("chat_with_my")).toEqual([]);
  expect((await rpcClient(stranger).call(tool, { message: "hi" })).error.code).toBe(-32602);
  expect((await call(friend, tool, { message: "hi" })).response).toBe("You said: hi");
  const search = async (actor) =>
    (await rpcClient(actor, { path: "/mcp?tools=search" }).call("search_tools", { query: tool })).text;
  expect(await search(friend)).toContain(tool);
  expect(await search(stranger)).not.toContain(tool);
  expect(await expose("my.bot")).toMatch(/^chat_with_my_bot_[\da-f]{4}$/);
  expect(await expose("agent")).toBeNull();
});

test("a connector key has three tools, one agent and the allowed playbooks", async () => {
  const team = await newWorkspace();
  await withAgents(team, ["one", "two"]);
  await lendOut(team, "one");
  const key = await agentKey(team, "one", "connector/key");

  expect(await rpcClient(key).toolNames()).toEqual(["list_playbooks", "run_playbook", "ask"]);
  expect(await rpcClient(team).toolNames()).not.toContain("run_playbook");
  expect((await key.get("/api/agents")).status).toBe(403);
  expect((await call(key, "list_playbooks")).playbooks).toMatchObject([{ name: "report" }]);
  expect((await call(key, "run_playbook", { name: "report", input: "May" })).response).toContain(
    "/report May",
  );
  expect((await call(key, "run_playbook", { name: "purge" })).code).toBe("playbook_not_exposed");
  expect((await call(key, "ask", { message: "/purge" })).code).toBe("playbook_not_exposed");
  expect((await call(key, "ask", { message: "hi", agent: "two" })).error).toBe("Access denied");
  await ok(team.put("/api/agents/one/connector", { enabled: false }));
  expect((await call(key, "ask", { message: "hi" })).code).toBe("agent_not_available");
});
