import { expect, test, vi } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { makeDue } from "../../support/clock.ts";
import { agentKey, withAgents } from "../../support/fleet.ts";
import { newKey, newServer, newUser, newWorkspace, unique } from "../../support/setup.ts";

/** Every agent makes the call that its message spells out, and replies with the result. */
const obedient = ({ message, results }) => results[0] ?? [JSON.parse(message)];
const PUSH = { call: "git__push", with: {} };
const DENIED = "denies this call";

async function staffedTeam() {
  const team = await newWorkspace();
  const git = await newServer(team, { tools: [{ name: "push" }] }, { name: "git" });
  const model = await withAgents(team, [], obedient);
  const group = await ok(team.post("/api/groups", { name: "Guests" }));
  const ann = await newUser(team, { grants: ["git"], groups: ["Guests"] });
  const hire = async (name: string, owner = team) => {
    await ok(owner.post("/api/agents", { name, grants: ["git"] }));
    if (owner === team) await ok(team.post(`/api/agents/${name}/share`, { email: ann.email }));
  };
  const rule = (name: string, fields: object) =>
    ok(team.put(`/api/rules/${name}`, { effect: "deny", tools: ["git"], ...fields }));
  return { team, git, model, group, ann, hire, rule };
}

const push = async (actor) => (await rpcClient(actor).call("git__push")).text;
const order = (agent_name: string, call: object = PUSH) => ({
  call: "chat_with_agent",
  with: { agent_name, message: JSON.stringify(call), parallel: true },
});
const give = async (actor, { call, with: args }) => (await rpcClient(actor).call(call, args)).text;

test("rules and limits follow a renamed group, agent and address", async () => {
  const { team, group, ann, hire, rule } = await staffedTeam();
  await hire("bot");
  const bot = await agentKey(team, "bot");
  const callers = ["group:Guests", "agent:bot", `person:${ann.email}`];
  await Promise.all([
    rule("guard", { callers }),
    ok(team.put("/api/limits/cap", { callers, window: "day", max_calls: 9 })),
  ]);
  const email = `${unique("new")}@example.com`;

  await ok(team.patch(`/api/groups/${group.id}`, { name: 'The "visitors"' }));
  await ok(team.put("/api/agents/bot/rename", { new_name: "robot" }));
  await ok(team.patch(`/api/users/${ann.id}`, { email }));

  for (const path of ["/api/rules/guard", "/api/limits/cap"])
    expect((await ok(team.get(path))).callers).toEqual([
      'group:The "visitors"',
      "agent:robot",
      `person:${email}`,
    ]);
  for (const actor of [ann, bot]) expect(await push(actor)).toContain(DENIED);
});

test("a member can neither shed nor take an agent name that a rule refers to", async () => {
  const { team, ann, hire, rule } = await staffedTeam();
  for (const name of ["listed", "quoted", "free"]) await hire(name, ann);
  await hire("trusted");
  await Promise.all([
    rule("listed", { callers: ["agent:listed"] }),
    rule("quoted", { when: "caller.agent == 'quoted'" }),
    rule("trusted", { effect: "allow", callers: ["agent:trusted"] }),
  ]);
  await ok(team.delete("/api/agents/trusted"));
  const rename = (name: string, new_name: string) => ann.put(`/api/agents/${name}/rename`, { new_name });
  const { id } = await ok(ann.get("/api/agents/listed"));

  const replies = [
    await rename("listed", "other"),
    await rename("quoted", "other"),
    await rename("free", "trusted"),
    await ann.post("/api/agents", { name: "trusted" }),
    await ann
      .delete("/api/agents/listed")
      .then(() => ann.post(`/api/deleted-agents/${id}/recover`, { new_name: "other" })),
  ];

  for (const { body } of replies) expect(body.error).toContain("only an admin may give or change it");
  await ok(rename("free", "other"));
});

test("a key that a limit names makes no other keys", async () => {
  const { team, ann, hire } = await staffedTeam();
  await hire("bot", ann);
  const capped = await newKey(ann);
  await ok(team.put("/api/limits/cap", { callers: [`key:${capped.id}`], window: "day", max_calls: 9 }));

  expect((await capped.post("/api/mcp/keys", { name: "Spare" })).body.reason).toContain("cannot make others");
  expect((await capped.post("/api/agents/bot/key/regenerate")).status).toBe(403);
  expect((await ann.post("/api/mcp/keys", { name: "Spare" })).status).toBe(201);
});

test("a rule follows a group and a key into another's agent, and through a second one", async () => {
  const { team, git, ann, hire, rule } = await staffedTeam();
  for (const name of ["front", "back"]) await hire(name);
  await ok(team.put("/api/agents/front/permissions", { permitted_agents: ["back"] }));
  const key = await newKey(team);
  await rule("guard", { callers: ["group:Guests", `key:${key.id}`] });

  for (const actor of [ann, key]) {
    expect(await give(actor, order("back"))).toContain(DENIED);
    expect(await give(actor, order("front", order("back")))).toContain(DENIED);
  }
  expect(git.received("tools/call")).toEqual([]);
  expect(await give(team, order("front", order("back")))).toContain("push {}");
});

test("a rule follows a key through one agent into the reminder that another sets", async () => {
  const { team, git, model, hire, rule } = await staffedTeam();
  for (const name of ["front", "back"]) await hire(name);
  await ok(team.post("/api/agents/front/permissions/back"));
  await ok(team.put("/api/agents/back/autonomy", { enabled: true }));
  const key = await newKey(team);
  await rule("guard", { callers: [`key:${key.id}`] });
  const remind = { call: "set_reminder", with: { message: JSON.stringify(PUSH), delay_seconds: 600 } };
  await give(key, order("front", order("back", remind)));

  await makeDue("reminders", JSON.parse(model.prompts.at(-2).results[0]).id);

  await vi.waitFor(() => expect(model.prompts.at(-1).results[0]).toContain(DENIED), 20_000);
  expect(git.received("tools/call")).toEqual([]);
});

test("an agent does not borrow the exception of whoever asks it, but can have its own", async () => {
  const { ann, hire, rule } = await staffedTeam();
  for (const name of ["bot", "releaser"]) await hire(name);
  const callers = [`person:${ann.email}`, "agent:releaser"];
  await Promise.all([rule("nobody", {}), rule("except", { effect: "allow", priority: 1, callers })]);

  expect(await push(ann)).toBe("push {}");
  expect(await give(ann, order("bot"))).toContain(DENIED);
  expect(await give(ann, order("releaser"))).toContain("push {}");
});

test.for(["person", "key"])("a limit per %s counts the calls of an agent that was asked", async (per) => {
  const { team, ann, hire } = await staffedTeam();
  await hire("bot");
  await ok(team.put("/api/limits/cap", { tools: ["git"], per: [per], window: "day", max_calls: 2 }));

  expect(await push(ann)).toBe("push {}");
  expect(await give(ann, order("bot"))).toContain("push {}");
  expect(await give(ann, order("bot", { ...PUSH, with: { again: true } }))).toContain("is used up");
  expect(await push(ann)).toContain("is used up");
  expect(await push(team)).toBe("push {}");
});
