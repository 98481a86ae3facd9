import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { agentKey, lendOut, withAgents } from "../../support/fleet.ts";
import { startModel } from "../../support/model.ts";
import { useMailbox } from "../../support/people.ts";
import {
  auditedCalls,
  newKey,
  newServer,
  newUser,
  newWorkspace,
  unique,
  useSettings,
} from "../../support/setup.ts";

async function ruledServer(...rules: object[]) {
  const team = await newWorkspace();
  const tools = [{ name: "push" }, { name: "look", annotations: { readOnlyHint: true } }];
  const git = await newServer(team, { tools }, { name: "git" });
  await Promise.all(
    rules.map((rule) =>
      ok(team.post("/api/rules", { name: "guard", effect: "deny", tools: ["git"], ...rule })),
    ),
  );
  const client = rpcClient(team);
  /** Calls with arguments that are written exactly so. */
  const pushText = async (args: string) =>
    (
      await client.post(
        `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"git__push","arguments":${args}}}`,
      )
    ).text();
  return { team, git, client, pushText };
}

const ACME_ONLY = { when: '!args.repo.startsWith("acme/")', description: "Stay within acme." };

test("a rule denies by argument, says why, and is audited", async () => {
  const { team, git, client } = await ruledServer(ACME_ONLY);

  const denied = await client.call("git__push", { repo: "other/site" });
  const allowed = await client.call("git__push", { repo: "acme/site" });

  expect(denied.result.isError).toBe(true);
  expect(JSON.parse(denied.text)).toEqual({
    error: "Access denied",
    reason: 'The rule "guard" denies this call. Stay within acme.',
  });
  expect(allowed.text).toBe('push {"repo":"acme/site"}');
  expect(git.received("tools/call")).toHaveLength(1);
  expect(await auditedCalls(team, { server: "git" }, 2)).toMatchObject([
    { outcome: "success" },
    { outcome: "denied" },
  ]);
});

test("a rule binds the proxy URL, search mode and an agent alike", async () => {
  const { team, git } = await ruledServer(ACME_ONLY);
  const args = { repo: "other/site" };
  const model = await startModel(({ results }) => results[0] ?? [{ call: "git__push", with: args }]);
  await ok(team.post("/api/agents", { name: "pusher", runtime: model.runtime, grants: ["git"] }));
  const search = rpcClient(team, { path: "/mcp?tools=search", generation: "2026-07-28" });

  const replies = await Promise.all([
    rpcClient(team, { path: "/mcp-proxy/git" }).call("push", args),
    search.call("call_tool", { name: "git__push", arguments: JSON.stringify(args) }),
    rpcClient(team).call("chat_with_agent", { agent_name: "pusher", message: "Push" }),
  ]);

  for (const { text } of replies) expect(text).toContain("denies this call");
  expect(git.received("tools/call")).toEqual([]);
});

test("a rule on a built-in tool binds its REST route, and sees the input as the tool will", async () => {
  const when = 'args.title == "Secret" && args.priority == "normal"';
  const { team, client } = await ruledServer({ tools: ["patchbay@send_notification"], when });
  const notice = { notification_type: "info", title: "  Secret " };

  expect((await team.post("/api/notifications", notice)).status).toBe(403);
  expect((await client.call("send_notification", notice)).text).toContain("denies this call");
  expect((await team.post("/api/notifications", { ...notice, title: "Open" })).status).toBe(201);
});

test("an exposed agent's own tool is no way round a rule on chat_with_agent", async () => {
  const { team, client } = await ruledServer({
    tools: ["patchbay@chat_with_agent"],
    when: 'args.agent_name == "payroll"',
  });
  await withAgents(team, ["payroll", "writer"]);
  for (const name of ["payroll", "writer"])
    await ok(team.put(`/api/agents/${name}/mcp-exposed`, { enabled: true }));
  const chat = async (name: string) => (await client.call(`chat_with_${name}`, { message: "Hi" })).text;

  expect(await chat("payroll")).toContain("denies this call.");
  expect(await chat("writer")).toContain("You said: Hi");
  await ok(team.put("/api/rules/by-name", { effect: "deny", tools: ["patchbay@chat_with_writer"] }));
  expect(await chat("writer")).toContain("denies this call.");
});

test("a rule binds a connector key and a keyless sign-in", async () => {
  const { team } = await ruledServer({ tools: ["patchbay@ask"] });
  const email = `${unique("guest")}@example.com`;
  await withAgents(team, ["writer"]);
  await lendOut(team, "writer");
  await ok(team.post("/api/agents/writer/share", { email }));
  const connector = rpcClient(await agentKey(team, "writer", "connector/key"));
  const mailbox = await useMailbox();
  useSettings({ MCP_INLINE_AUTH_ENABLED: "true" });
  const keyless = rpcClient({ headers: {} }, { path: "/keyless/mcp" });
  await keyless.initialize();
  await keyless.call("request_login", { email });
  await keyless.call("verify_login", { code: await mailbox.nextCode(email) });

  for (const client of [connector, keyless])
    expect((await client.call("ask", { message: "Hi" })).text).toContain("denies this call.");
});

test("a rule that cannot be evaluated denies, whatever its effect", async () => {
  const { git, client } = await ruledServer(
    { effect: "allow", tools: ["git@push"], when: 'args.repo.startsWith("acme/")' },
    { name: "vague", tools: ["git@look"], when: "args.repo" },
  );

  for (const args of [{}, { repo: 7 }, { repo: null }, { repo: ["acme/site"] }])
    expect((await client.call("git__push", args)).text).toContain("cannot be evaluated");
  expect((await client.call("git__look", { repo: "" })).text).toContain("neither true nor false");
  expect(git.received("tools/call")).toEqual([]);
});

test("of duplicate keys, the server gets only the one that the rule saw", async () => {
  const { git, pushText } = await ruledServer(ACME_ONLY);

  expect(await pushText('{"repo":"acme/site","r\\u0065po":"other/site"}')).toContain("denies this call");
  expect(await pushText('{"repo":"acme/site","Repo":"other/site"}')).toContain("cannot be evaluated");
  await pushText('{"repo":"other/site","repo":"acme/site"}');

  expect(git.received("tools/call").map(({ body }) => /"arguments":(\{.*?\})/.exec(body)[1])).toEqual([
    '{"repo":"acme/site"}',
  ]);
});

test("a key in another case does not pass for an absent one", async () => {
  const { pushText } = await ruledServer({ when: "has(args.force) && args.force" });

  expect(await pushText('{"FORCE":true}')).toContain("cannot be evaluated");
  expect(await pushText('{"constructor":1,"Other":1,"other":2}')).not.toContain("denies");
});

test("numbers are compared with all their digits, and reach the server with them", async () => {
  const { git, pushText } = await ruledServer({ when: "args.id == 9007199254740993 || args.sum > 100" });

  expect(await pushText('{"id":9007199254740993,"sum":1}')).toContain("denies this call.");
  expect(await pushText('{"id":1,"sum":1.005e2}')).toContain("denies this call.");
  for (const sum of ["100.00000000000000001", "1e999"])
    expect(await pushText(`{"id":1,"sum":${sum}}`)).toContain("cannot be evaluated");
  expect(await pushText('{"id":9007199254740993.0,"sum":1}')).toContain("cannot be evaluated");
  await pushText('{"id":9007199254740992,"sum":100.0,"unread":0.10000000000000001}');

  expect(git.received("tools/call")).toMatchObject([
    { body: expect.stringContaining('{"id":9007199254740992,"sum":100.0,"unread":0.10000000000000001}') },
  ]);
});

test("the first rule by priority decides, and a person stands for their keys", async () => {
  const { team } = await ruledServer({ tools: ["*"], when: "!tool.read_only" });
  const [releaser, other] = await Promise.all([1, 2].map(() => newUser(team, { grants: ["git"] })));
  await ok(team.post("/api/groups", { name: "release" }));
  await ok(team.patch(`/api/users/${releaser.id}`, { groups: ["release"] }));
  const [narrow, leaked] = await Promise.all([1, 2].map(() => newKey(releaser, { grants: ["git"] })));
  const rule = { tools: ["git"], priority: 10 };
  await Promise.all([
    ok(team.put("/api/rules/a-release", { ...rule, effect: "allow", callers: ["group:release"] })),
    ok(team.put("/api/rules/leaked", { ...rule, effect: "deny", callers: [`key:${leaked.id}`] })),
  ]);
  const passes = async (actor, tool) => !(await rpcClient(actor).call(tool)).result.isError;

  expect(await passes(narrow, "git__push")).toBe(true);
  expect(await passes(leaked, "git__look")).toBe(false);
  expect(await passes(other, "git__push")).toBe(false);
  expect(await passes(other, "git__look")).toBe(true);
  expect((await other.post("/api/notifications", { notification_type: "info", title: "Hi" })).status).toBe(
    201,
  );
  const { rules } = await ok(team.get("/api/rules"));
  expect(rules.map(({ name }) => name)).toEqual(["leaked", "a-release", "guard"]);
});

test("a rule gives nobody a tool, and tells nobody of one", async () => {
  const { team } = await ruledServer({ effect: "allow" }, { name: "never", tools: ["git@push"] });
  const member = await newUser(team);

  for (const tool of ["git__push", "git__look"])
    expect((await rpcClient(member).call(tool)).error.message).toBe(`Unknown tool: ${tool}`);
  expect((await member.get("/api/rules")).status).toBe(403);
});

test("a rule outlasts its server and an alias, and ends when it is disabled or deleted", async () => {
  const { team, git, client } = await ruledServer(
    { tools: ["git@push"] },
    { name: "two", tools: ["git@look"] },
  );
  await ok(team.delete("/api/servers/git"));
  await ok(team.post("/api/servers", { name: "git", url: git.url }));
  await ok(team.patch("/api/servers/git/tools/push", { alias: "send" }));
  expect((await client.call("git__send")).text).toContain("denies this call");

  await Promise.all([
    ok(team.put("/api/rules/guard", { ...(await ok(team.get("/api/rules/guard"))), enabled: false })),
    ok(team.delete("/api/rules/two")),
  ]);

  expect((await client.call("git__send")).text).toBe("push {}");
  expect((await client.call("git__look")).text).toBe("look {}");
});

test("a mistake in a rule is refused, with its field and cause", async () => {
  const { team } = await ruledServer({});
  const mistakes = [
    [{ when: "args.repo ==" }, "when", "Unexpected token"],
    [{ when: 'caller.email == "x"' }, "when", "email"],
    [{ when: "tool.name" }, "when", "true or false"],
    [{ tools: [] }, "tools", "at least one"],
    [{ tools: ["git@a,b"] }, "tools", "comma"],
    [{ tools: ["gti"] }, "tools", 'no server "gti"'],
    [{ tools: ["git@git__push"] }, "tools", 'gives it: "push"'],
    [{ callers: ["group:nobody"] }, "callers", 'no group "nobody"'],
    [{ callers: ["someone"] }, "callers.0", "person:<email>"],
    [{ name: "guard" }, "name", "already a rule"],
  ] as const;

  for (const [fields, field, cause] of mistakes) {
    const { body } = await team.post("/api/rules", {
      name: "new",
      effect: "deny",
      tools: ["git"],
      ...fields,
    });
    expect(body.fields).toEqual({ [field]: expect.stringContaining(cause) });
  }
  expect((await ok(team.get("/api/rules"))).rules).toHaveLength(1);
});
