import { describe, expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newUser, newWorkspace, useSettings } from "../../support/setup.ts";
import { startUpstream } from "../../support/upstream/start.ts";

const SECRET = "live-0123456789-secret";
const variable = (name: string) => `$\{${name}}`;
const importing = async (team, file) => (await ok(team.post("/api/servers/import", file))).servers;
const events = async (team) => (await ok(team.get("/api/admin/audit"))) as unknown;

async function importOne(entryAt: (url: string) => object) {
  const [team, upstream] = await Promise.all([newWorkspace(), startUpstream()]);
  const [outcome] = await importing(team, { mcpServers: { docs: entryAt(upstream.url) } });
  const echo = (text = "hi") => rpcClient(team).call("docs__echo", { text });
  return { team, upstream, outcome, echo, last: () => upstream.requests.at(-1) };
}

describe("importing a client's file", () => {
  test("a VS Code file with comments gives its remote servers, and says why the others are skipped", async () => {
    const [team, { url }] = await Promise.all([newWorkspace(), startUpstream()]);
    const file = `\ufeff{
      // Shared by the team
      "inputs": [{ "id": "token", "type": "promptString" },],
      "servers": {
        "Café Docs": { "type": "http", "url": "${url}", }, /* no login */
        "gh": { "url": "${url}", "disabled": true },
        "files": { "command": "npx", "args": ["server-filesystem", "/tmp"] },
        "broken": { "url": 7 },
        "staging": { "url": "${variable("BASE")}/mcp" },
        "café_docs": { "url": "${url}/other" },
      },
    }`;

    expect(await importing(team, file)).toMatchObject([
      { entry: "Café Docs", name: "cafe-docs", status: "imported", health: "up" },
      { name: "mcp-gh", status: "imported" },
      { status: "skipped", reason: expect.stringContaining("stdio") },
      { status: "skipped", reason: expect.stringContaining("url") },
      { status: "skipped", reason: expect.stringContaining('"BASE"') },
      { status: "skipped", reason: expect.stringContaining("another address") },
    ]);
    expect((await ok(team.get("/api/servers/mcp-gh"))).enabled).toBe(false);
    expect((await rpcClient(team).call("cafe-docs__echo", { text: "hi" })).text).toBe("hi");
  });

  test("mcp-remote is unwrapped, with the variables of its own env", async () => {
    const { outcome, last } = await importOne((url) => ({
      command: "cmd",
      args: ["/c", "npx", "-y", "mcp-remote@latest", url, "--header", `Authorization:${variable("AUTH")}`],
      env: { AUTH: `Bearer ${SECRET}` },
    }));

    expect(outcome).toMatchObject({ status: "imported", credential: "docs-token", unfilled: [] });
    expect(last().headers.authorization).toBe(`Bearer ${SECRET}`);
  });

  test("literal secrets go to the vault, and ordinary headers stay readable", async () => {
    const { team, outcome, echo, last } = await importOne((url) => ({
      url: `${url}?api_key=in-the-query&region=eu`,
      headers: { "X-Api-Key": SECRET, "X-Toolsets": "issues", Accept: "text/html" },
    }));

    expect((await echo(`issues ${SECRET}`)).text).toBe("issues [redacted]");
    expect(last().headers).toMatchObject({ "x-api-key": SECRET, "x-toolsets": "issues" });
    expect(Object.fromEntries(last().url.searchParams)).toEqual({ api_key: "in-the-query", region: "eu" });
    expect(outcome.notes).toEqual([expect.stringContaining("Accept")]);
    const shown = JSON.stringify([outcome, await ok(team.get("/api/servers/docs")), await events(team)]);
    expect(shown).not.toMatch(/in-the-query|live-0123/);
  });

  test("a login in the address becomes a header from the vault", async () => {
    const { team, upstream, last } = await importOne((url) => ({ url: url.replace("//", "//me:p%40ss+1@") }));

    expect(last().headers.authorization).toBe(`Basic ${btoa("me:p@ss+1")}`);
    expect((await ok(team.get("/api/servers/docs"))).url).toBe(upstream.url);
  });

  test.for([
    ...["TOKEN", "env:TOKEN", "input:api-token", "TOKEN:-"].map(variable),
    ...["<your token>", "YOUR_API_KEY", "$TOKEN", "%TOKEN%", "{{token}}", ""],
  ])("nothing is sent for %j until the credential is filled in", async (placeholder) => {
    const { team, upstream, outcome, last } = await importOne((url) => ({
      url,
      headers: { Authorization: `Bearer ${placeholder}` },
    }));
    expect(outcome).toMatchObject({ status: "imported", health: "needs_credential", unfilled: ["token"] });
    expect(upstream.requests).toEqual([]);

    const path = `/api/credentials/${outcome.credential}`;
    expect((await team.put(path, { fields: { token: " " } })).status).toBe(400);
    await ok(team.put(path, { fields: { token: SECRET } }));

    expect((await ok(team.post("/api/servers/docs/sync"))).health).toBe("up");
    expect(last().headers.authorization).toBe(`Bearer ${SECRET}`);
  });

  test("filling in a placeholder keeps the literal secret beside it, but not for another origin", async () => {
    const headers = { "X-Key": SECRET, "X-Org": `org ${variable("ORG")}` };
    const [kept, moved] = await Promise.all([1, 2].map(() => importOne((url) => ({ url, headers }))));
    const fields = { ORG: "acme" };

    await ok(kept.team.put("/api/credentials/docs-ORG", { fields }));
    await ok(kept.team.post("/api/servers/docs/sync"));
    const elsewhere = await ok(
      moved.team.put("/api/credentials/docs-ORG", { fields, origin: kept.upstream.url }),
    );

    expect(kept.last().headers).toMatchObject({ "x-key": SECRET, "x-org": "org acme" });
    expect(elsewhere.field_names).toEqual(["ORG"]);
  });

  test("importing twice changes nothing", async () => {
    const [team, { url }] = await Promise.all([newWorkspace(), startUpstream()]);
    const file = { mcpServers: { docs: { url: `${url}?key=${variable("KEY")}` }, wiki: { url } } };
    await importing(team, file);
    const before = await events(team);

    expect(await importing(team, file)).toMatchObject([{ status: "unchanged" }, { status: "unchanged" }]);
    expect(await events(team)).toEqual(before);
  });

  test("a refused entry leaves no credential behind, and a member may not import", async () => {
    const [team, upstream] = await Promise.all([newWorkspace(), startUpstream()]);
    const file = { mcpServers: { docs: { url: upstream.url, headers: { "X-Key": SECRET } } } };

    const [outcome] = await importing(await newUser(team, { role: "admin" }), file);

    expect(outcome).toMatchObject({ status: "skipped", reason: expect.stringContaining("private address") });
    expect((await ok(team.get("/api/credentials"))).credentials).toEqual([]);
    expect(upstream.requests).toEqual([]);
    expect((await (await newUser(team)).post("/api/servers/import", file)).status).toBe(403);
  });

  test.for([
    [`{\n"mcpServers": {\n"a": {} "${SECRET}": {}}}`, "comma expected at line 3, column 9"],
    ['{\n"mcpServers":\u00a0{}}', "no-break space (U+00A0) at line 2, column 14"],
    ["[]", '"mcpServers" or "servers"'],
    ["", "line 1"],
  ])("a file that cannot be read is refused with the cause: %j", async ([file, cause]) => {
    const { status, body } = await (await newWorkspace()).post("/api/servers/import", file);

    expect(status).toBe(400);
    expect(body.error).toContain(cause);
    expect(body.error).not.toContain(SECRET);
  });
});

test("a placeholder is filled neither from the Worker's settings nor from a stored credential", async () => {
  useSettings({ TOKEN: SECRET });
  const [team, upstream] = await Promise.all([newWorkspace(), startUpstream()]);
  await ok(team.post("/api/credentials", { name: "docs-TOKEN", type: "bearer", fields: { token: SECRET } }));
  const headers = { Authorization: `Bearer ${variable("TOKEN")}` };

  const [outcome] = await importing(team, { mcpServers: { docs: { url: upstream.url, headers } } });

  expect(outcome).toMatchObject({ credential: "docs-TOKEN-2", health: "needs_credential" });
  expect(upstream.requests).toEqual([]);
});
