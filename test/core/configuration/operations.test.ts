import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { setDefaultModel } from "../../support/agents.ts";
import { gatewayFetch, ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newKey, newServer, newUser, newWorkspace, unique } from "../../support/setup.ts";
import { startUpstream } from "../../support/upstream/start.ts";

const SECRET = "live-0123456789-secret";

const post = (team, file: string, query = "") => team.post(`/api/configuration/apply?${query}`, file);
const exported = async (team) => (await ok(team.get("/api/configuration"))).content;
const events = (team) => ok(team.get("/api/admin/audit"));
const apply = async (team, file: string, query = "") =>
  (await ok(post(team, file, query))).changes.map(({ action, kind, name }) => `${action} ${kind} ${name}`);

async function setting() {
  const [team, upstream] = await Promise.all([newWorkspace(), startUpstream()]);
  const email = `${unique("dev")}@example.com`;
  const file = `credentials:
  - { name: model-key, type: bearer }
servers:
  - name: docs
    url: ${upstream.url}
    timeout_ms: 9000
people:
  - email: ${email}
groups:
  - name: Writers
    grants:
      - docs@+docs__echo
    members: [${email}]
agents:
  - name: scribe
    instructions: |
      Be brief: always.
    grants: [docs@write]
    runtime: { provider: openai-compatible, model: small, base_url: "${upstream.url}", credential: model-key }
rules:
  - name: no-shouting
    effect: deny
    tools: [docs@echo]
    callers: ["group:Writers"]
    when: args.text == "HEY"
limits:
  - { name: hourly, window: hour, max_calls: 100, callers: ["agent:scribe"] }
`;
  return { team, upstream, email, file };
}

describe("applying a file", () => {
  test("makes what it lists, after a dry run that makes nothing", async () => {
    const { team, upstream, email, file } = await setting();
    const empty = await exported(team);

    const planned = await apply(team, file, "dry_run=true");
    expect(await exported(team)).toBe(empty);
    expect(upstream.requests).toEqual([]);
    expect(await apply(team, file)).toEqual(planned);

    expect(planned).toHaveLength(7);
    const { users } = await ok(team.get("/api/users"));
    const member = rpcClient(await newKey(team, { user_id: users.find((user) => user.email === email).id }));
    expect((await member.call("docs__echo", { text: "hi" })).text).toBe("hi");
    expect((await member.call("docs__echo", { text: "HEY" })).result.isError).toBe(true);
    expect((await ok(team.get("/api/credentials/model-key"))).unfilled).toEqual(["token"]);
  });

  test("changes nothing the second time, nor does its export, which rebuilds it elsewhere", async () => {
    const [{ team, file }, copy] = await Promise.all([setting(), newWorkspace()]);
    await apply(team, file);
    const [before, text] = await Promise.all([events(team), exported(team)]);

    expect(await apply(team, file, "prune=true")).toEqual([]);
    expect(await apply(team, text, "prune=true")).toEqual([]);
    expect(await events(team)).toEqual(before);
    await apply(copy, text);
    expect(await exported(copy)).toBe(text);

    const schema = z.fromJSONSchema(await (await gatewayFetch("/configuration.schema.json")).json());
    expect(schema.safeParse(parse(text)).error).toBeUndefined();
    expect(schema.safeParse({ servers: [{ name: "docs" }] }).success).toBe(false);
  });

  test("carries an agent's stages and the native servers' switches, and keeps them if the file leaves them out", async () => {
    const { team, file } = await setting();
    await apply(team, file.replace("timeout_ms: 9000", "acts_on_behalf: true"));
    const [stages, mcp_by_stage] = [["Review"], { Review: ["board@write", "docs@echo"] }];
    await ok(team.put("/api/agents/scribe/stages", { stages }));
    await ok(team.put("/api/agents/scribe/settings", { mcp_by_stage }));
    await ok(team.put("/api/native-servers/sandbox", { enabled: false }));

    const copy = await newWorkspace();
    await apply(copy, await exported(team));
    expect(await ok(copy.get("/api/agents/scribe"))).toMatchObject({ mcp_by_stage });
    expect(await ok(copy.get("/api/agents/scribe/stages"))).toMatchObject({ stages });
    expect((await ok(copy.get("/api/native-servers/sandbox"))).enabled).toBe(false);
    expect(await apply(copy, "native_servers: []", "prune=true")).toEqual(["update native server sandbox"]);
    expect(await apply(team, file.replace("timeout_ms: 9000", "acts_on_behalf: true"), "prune=true")).toEqual(
      [],
    );

    const edited = (await exported(team)).replace("Be brief", "Be kind").replace("- docs\n", "- docs@read\n");
    expect(await apply(team, edited, "prune=true")).toEqual(["update agent scribe"]);

    expect(await ok(team.get("/api/agents/scribe"))).toMatchObject({ grants: ["docs@read"], mcp_by_stage });
    expect(await ok(team.get("/api/agents/scribe/stages"))).toMatchObject({ stages });
    expect((await ok(team.get("/api/native-servers/sandbox"))).enabled).toBe(false);
    expect((await ok(team.get("/api/servers/docs"))).acts_on_behalf).toBe(true);
  });

  test("makes no agent whose stage is misspelt", async () => {
    const team = await newWorkspace();
    await setDefaultModel(team);

    const file = "agents: [{ name: coder, stages: [Review], mcp_by_stage: { Reveiw: [board] } }]";

    for (const query of ["dry_run=true", ""])
      expect((await post(team, file, query)).body.error).toMatch(
        /^Line 1: agents\[0\]\.mcp_by_stage: .* "Reveiw"/,
      );
    expect(await exported(team)).not.toContain("coder");
  });

  test("takes back the stages and their grants that an agent was given after the export", async () => {
    const team = await newWorkspace();
    await setDefaultModel(team);
    await apply(team, "agents: [{ name: coder }]");
    const before = await exported(team);
    await ok(team.put("/api/agents/coder/stages", { stages: ["Review"] }));
    await ok(team.put("/api/agents/coder/settings", { mcp_by_stage: { Review: ["github"] } }));

    expect(await apply(team, before)).toEqual(["update agent coder"]);

    expect(await exported(team)).toBe(before);
  });

  test("leaves no grant behind on a native server that it replaces", async () => {
    const [team, { url }] = await Promise.all([newWorkspace(), startUpstream()]);
    const granting = (grant: string) => `people: [{ email: ${email}, grants: [${grant}] }]\n`;
    const email = `${unique("dev")}@example.com`;
    const server = `servers: [{ name: github, url: "${url}" }]\n`;
    await apply(team, granting("github"));

    await apply(team, server + granting("github"));

    const explained = team.post("/api/explain", { tool: "github__echo", caller: `person:${email}` });
    expect((await ok(explained)).outcome).toBe("allowed");
  });

  test("updates what differs, and returns a field that it leaves out to its default", async () => {
    const { team, email, file } = await setting();
    await apply(team, file);

    const edited = file.replace("    timeout_ms: 9000\n", "").replace(`members: [${email}]`, "members: []");
    const { changes } = await ok(post(team, edited));

    expect(changes).toEqual([
      {
        action: "update",
        kind: "server",
        name: "docs",
        fields: [{ name: "timeout_ms", from: 9000, to: 300_000 }],
      },
      {
        action: "update",
        kind: "group",
        name: "Writers",
        fields: [{ name: "members", from: [email], to: [] }],
      },
    ]);
    expect(await apply(team, edited)).toEqual([]);
  });

  test("removes only when asked, only from the lists that it has, and never a person or a secret", async () => {
    const { team, file } = await setting();
    await apply(team, file);
    const { email } = await newUser(team, { grants: ["docs"] });
    const bare = "credentials: []\npeople: []\nagents: []\nrules: []\nlimits:\n";

    expect(await apply(team, bare)).toEqual([]);
    expect(await apply(team, bare, "prune=true")).toEqual([
      `update person ${email}`,
      "remove agent scribe",
      "remove rule no-shouting",
    ]);
    expect(parse(await exported(team))).toMatchObject({
      credentials: [{ name: "model-key" }],
      servers: [{ name: "docs" }],
      people: expect.arrayContaining([{ email }]),
      agents: [],
      limits: [{ name: "hourly" }],
    });
    const dangling = await post(team, "servers: []\ngroups:\n  - { name: A, grants: [docs] }", "prune=true");
    expect(dangling.body.error).toMatch(/^Line 3: .*would be pruned/);
  });

  test.for([
    ["timeout_ms: 9000", "timeout: 9000", /^Line 6: servers\[0\].timeout: There is no such field/],
    ["timeout_ms: 9000", "timeout_ms: soon", /^Line 6: .*expected number/],
    ["timeout_ms: 9000", "name: twice", /^Line 6: .*unique/],
    ["    timeout_ms: 9000", "\ttimeout_ms: 9000", /^Line 6: .*Tabs/],
    ["timeout_ms: 9000", "timeout_ms:\u00a09000", /no-break space \(U\+00A0\) at line 6, column 16/],
    ["timeout_ms: 9000", "timeout_ms: 9000\u00a0", /no-break space \(U\+00A0\) at line 6, column 21/],
    ["    timeout_ms", "\u00a0\u00a0\u00a0\u00a0timeout_ms", /no-break space .* at line 6, column 1:/],
    ["timeout_ms: 9000", "\u200btimeout_ms: 9000", /invisible character \(U\+200B\) at line 6, column 5/],
    ["timeout_ms: 9000", "credential: absent", /^Line 6: .*"absent"/],
    ["type: bearer", `type: bearer, fields: { token: ${SECRET} }`, /^Line 2: .*names only/],
    ["docs@+docs__echo", "dcos", /^Line 12: groups\[0\].grants\[0\]: "dcos"/],
    ["members: [", "members: [nobody@example.com, ", /^Line 13: .*nobody/],
    ["group:Writers", "group:Readers", /^Line 24: .*Readers/],
    ['== "HEY"', "==", /^Line 25: rules\[0\].when/],
    ["max_calls: 100, ", "", /^Line 27: .*max_calls/],
    ["limits:", "limits:\n  - { name: hourly, window: day, max_calls: 1 }", /^Line 28: .*twice/],
  ] as const)(
    "with %j written %j names the line, and does nothing at all",
    async ([right, wrong, message]) => {
      const { team, upstream, file } = await setting();
      const before = await events(team);

      const { status, body } = await post(team, file.replace(right, wrong));

      expect([status, body.error]).toEqual([400, expect.stringMatching(message)]);
      expect(body.error).not.toContain(SECRET);
      expect(await events(team)).toEqual(before);
      expect(upstream.requests).toEqual([]);
    },
  );

  test("is undone when a new server turns out to lack a tool that it names", async () => {
    const { team, file } = await setting();
    await ok(team.post("/api/groups", { name: "Writers", description: "From before" }));
    await ok(team.post("/api/groups", { name: "Unlisted" }));
    const before = await exported(team);

    const { body } = await post(team, file.replace("[docs@echo]", "[docs@ecko]"), "prune=true");

    expect(body.error).toMatch(/^Line 23: .*no tool "ecko"\.$/);
    expect(await exported(team)).toBe(before);
  });

  test("is for admins, and under the address guard", async () => {
    const { team, upstream, file } = await setting();
    const [member, admin] = await Promise.all([newUser(team), newUser(team, { role: "admin" })]);

    expect((await post(member, file)).status).toBe(403);
    expect((await member.get("/api/configuration")).status).toBe(403);
    expect((await post(admin, file)).body.error).toMatch(/^Line 5: .*private address/);
    expect(upstream.requests).toEqual([]);
  });
});

test("an export holds no secret, not even one that was pasted into an address or a template", async () => {
  const [team, copy, { url }] = await Promise.all([newWorkspace(), newWorkspace(), startUpstream()]);
  await ok(team.post("/api/credentials", { name: "key", type: "bearer", fields: { token: SECRET } }));
  const header_template = `X-Token: {token}\nX-Api-Key: ${SECRET}`;
  const { name } = await newServer(
    team,
    {},
    { url: `${url}?api_key=${SECRET}`, credential: "key", header_template },
  );
  await newServer(team, {}, { oauth: { client_id: "patchbay", client_secret: SECRET } });

  const text = await exported(team);

  expect(text).not.toContain(SECRET);
  expect(await apply(team, text.replace("credential: key", "$&\n    description: Edited"))).toHaveLength(1);
  expect(await ok(team.get(`/api/servers/${name}`))).toMatchObject({
    header_template,
    description: "Edited",
  });
  expect((await post(copy, text)).body.error).toContain("Use a credential");
});

test("no grant is in force before the rule that comes with it", async () => {
  const { team, file } = await setting();

  await apply(team, file);

  const entries = (await events(team)).entries.toReversed().map((entry) => JSON.stringify(entry));
  const ruled = entries.findIndex((entry) => entry.includes("rule.saved"));
  const granting = (entry: string) => /member_added|grants\W+docs/.test(entry);
  expect(entries.slice(0, ruled).filter(granting)).toEqual([]);
  expect(entries.slice(ruled).filter(granting)).toHaveLength(3);
});
