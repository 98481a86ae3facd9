import { describe, expect, test } from "vitest";
import { LEASE_MS } from "../../../core/calls/leases.ts";
import { setDefaultModel } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { query } from "../../support/people.ts";
import { newKey, newUser, newWorkspace } from "../../support/setup.ts";
import { startUpstream } from "../../support/upstream/start.ts";

const apply = (team, file: string, query = "") => team.post(`/api/configuration/apply?${query}`, file);

/** Each registers `github`, and gives what its reply says of it. */
const WAYS = {
  REST: async (team, url) => (await ok(team.post("/api/servers", { name: "github", url }))).warning,
  import: async (team, url) =>
    (
      await ok(
        team.post("/api/servers/import", JSON.stringify({ mcpServers: { github: { type: "http", url } } })),
      )
    ).servers[0].notes.join(),
  "a plan": async (team, url) => {
    const file = `servers: [{ name: github, url: "${url}" }]`;
    const { changes } = await ok(apply(team, file, "dry_run=true"));
    await ok(apply(team, file));
    return changes[0].note;
  },
  apply: async (team, url) =>
    (await ok(apply(team, `servers: [{ name: github, url: "${url}" }]`))).changes[0].note,
};

async function withGrants() {
  const [team, { url }] = await Promise.all([newWorkspace(), startUpstream()]);
  await setDefaultModel(team);
  const member = await newUser(team, { grants: ["github@read"] });
  const key = await newKey(team, { name: "ci", grants: ["github"] });
  const ended = await newKey(team, { name: "ended", grants: ["github"] });
  await query("update keys set expires_at = 1 where id = ?", ended.id);
  await ok(team.post("/api/groups", { name: "Readers", grants: ["board@read"] }));
  await ok(apply(team, "agents: [{ name: coder, stages: [Review], mcp_by_stage: { Review: [github] } }]"));
  const held = async () => (await ok(team.get(`/api/users/${member.id}`))).grants;
  const regrant = (grants: string[]) => team.patch(`/api/users/${member.id}`, { grants });
  return { team, url, member, key, held, regrant };
}

describe.concurrent("a grant on a server that a registration shadows", { timeout: 30_000 }, () => {
  test.for(Object.keys(WAYS))("is named in the reply of %s, and reads as shadowed", async (way) => {
    const { team, url, member, key, held } = await withGrants();

    const said = await WAYS[way](team, url);

    expect(said).toContain(`: person ${member.email}, key ci, agent coder.`);
    expect(await held()).toEqual(["shadowed:github@read"]);
    expect((await ok(team.get(`/api/mcp/keys/${key.id}`))).grants).toEqual(["shadowed:github"]);
    expect((await ok(team.get("/api/agents/coder"))).mcp_by_stage).toEqual({ Review: ["shadowed:github"] });
    expect(await rpcClient(key).toolNames()).toEqual([]);
  });

  test("can be kept beside a new one, and works again when the registration goes", async () => {
    const { team, url, key, held, regrant } = await withGrants();
    await WAYS.REST(team, url);

    await ok(regrant(["shadowed:github@read", "github@echo"]));
    await ok(team.delete("/api/servers/github"));

    expect(await held()).toEqual(["github@read"]);
    expect(await rpcClient(key).toolNames()).toContain("github__run_logs");
    expect((await regrant(["shadowed:github"])).body.error).toContain("names no server that is shadowed");
  });

  test("is out of every isolate's lease once the registration has returned", async () => {
    const { team, url } = await withGrants();

    const start = Date.now();
    await WAYS.REST(team, url);

    expect(Date.now() - start).toBeGreaterThanOrEqual(LEASE_MS);
  });

  test("has its server's default scope", async () => {
    const { team, url, member, held, regrant } = await withGrants();
    await ok(team.post("/api/servers", { name: "board", url }));

    await ok(regrant(["shadowed:board"]));
    expect(await held()).toEqual(["shadowed:board@read"]);
    const file = `people: [{ email: ${member.email}, grants: ["shadowed:board"] }]`;
    expect((await ok(apply(team, file))).changes).toEqual([]);
  });

  test("is refused in a plan while nothing is shadowed", async () => {
    const file = 'groups: [{ name: Coders, grants: ["shadowed:github"] }]';

    const { body } = await apply(await newWorkspace(), file, "dry_run=true");

    expect(body.error).toMatch(/^Line 1: .* names no server that is shadowed/);
  });

  test("cannot be made by a member", async () => {
    const { team, url, member } = await withGrants();
    await WAYS.REST(team, url);

    const made = await member.post("/api/mcp/keys", { name: "more", grants: ["shadowed:github"] });

    expect(made.status).toBe(400);
  });

  test("is exported as it is", async () => {
    const [{ team, url }, copy] = await Promise.all([withGrants(), newWorkspace()]);
    await WAYS.REST(team, url);
    const { content } = await ok(team.get("/api/configuration"));

    expect((await ok(apply(team, content))).changes).toEqual([]);
    await setDefaultModel(copy);
    await ok(apply(copy, content));
    expect(await ok(copy.get("/api/configuration"))).toEqual({ content });
  });

  test("moves to the new server if the file that registers it repeats the grant, and back if the file fails", async () => {
    const { team, url, member, held } = await withGrants();
    const file = (tool: string) => `servers: [{ name: github, url: "${url}" }]
people: [{ email: ${member.email}, grants: [github@read] }]
agents: [{ name: coder, grants: [github@${tool}] }]`;

    expect((await apply(team, file("missing"))).body.error).toMatch(/^Line 3: [^\n]*$/);
    expect(await held()).toEqual(["github@read"]);
    const { changes } = await ok(apply(team, file("echo")));

    expect(changes[1].fields).toEqual([
      { name: "grants", from: ["shadowed:github@read"], to: ["github@read"] },
    ]);
    expect(await held()).toEqual(["github@read"]);
    expect((await ok(team.get("/api/agents/coder"))).mcp_by_stage).toEqual({ Review: ["shadowed:github"] });
    expect((await ok(apply(team, file("echo")))).changes).toEqual([]);
  });
});
