import { describe, expect, onTestFinished, test } from "vitest";
import { admin, ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import {
  newCredential,
  newKey,
  newServer,
  newUser,
  newWorkspace,
  unique,
  useSettings,
} from "../../support/setup.ts";
import { startUpstream } from "../../support/upstream/start.ts";

const saying = (text) => ({ tools: [{ name: "who", run: () => text }] });
const who = async (actor, server) => (await rpcClient(actor).call(`${server}__who`)).text;

describe.concurrent("a server", () => {
  test("is synced before its registration answers", async () => {
    const team = await newWorkspace();
    const { registered } = await newServer(team, {}, { name: "docs", description: "The manual" });

    expect(registered).toMatchObject({
      health: "up",
      enabled: true,
      tool_count: 3,
      description: "The manual",
    });
    expect(await rpcClient(team).toolNames("docs")).toEqual(["docs__add", "docs__echo", "docs__fail"]);
  });

  test("that is down is kept with the reason, and works once it is synced", async () => {
    const [team, docs] = await Promise.all([newWorkspace(), startUpstream(saying("up"))]);
    await docs.stop();

    const { status, body } = await team.post("/api/servers", { name: "docs", url: docs.url });
    expect([status, body.health, body.health_reason]).toEqual([
      201,
      "down",
      expect.stringContaining("cannot be reached"),
    ]);

    await docs.start();
    expect(await ok(team.post("/api/servers/docs/sync"))).toMatchObject({ health: "up", sync_error: null });
    expect(await who(team, "docs")).toBe("up");
  });

  test("keeps its grants while it is disabled, enabled and moved", async () => {
    const team = await newWorkspace();
    await newServer(team, saying("old"), { name: "docs" });
    const key = await newKey(team, { grants: ["docs@who"] });
    expect(await who(key, "docs")).toBe("old");

    await ok(team.patch("/api/servers/docs", { enabled: false }));
    expect(await rpcClient(key).toolNames()).toEqual([]);
    expect((await rpcClient(key).call("docs__who")).error.code).toBe(-32602);

    const moved = await startUpstream({ kind: "modern", ...saying("new") });
    await ok(team.patch("/api/servers/docs", { enabled: true, url: moved.url }));
    expect(await who(key, "docs")).toBe("new");
  });

  test("is registered once when two admins race for its name", async () => {
    const [team, docs] = await Promise.all([newWorkspace(), startUpstream()]);

    const replies = await Promise.all(
      [1, 2].map(() => team.post("/api/servers", { name: "docs", url: docs.url })),
    );

    expect(replies.map(({ status }) => status).sort()).toEqual([201, 409]);
  });

  test.each([
    ...["ab", "Docs", "1docs", "docs-", "my_docs", "d".repeat(65), "patchbay"].map((name) => ({ name })),
    ...["docs", "ftp://127.0.0.1/mcp", "http://me:pass@127.0.0.1/mcp", ""].map((url) => ({ url })),
    { timeout_ms: 0 },
    { credential: "never-stored" },
  ])("is not registered with %j", async (wrong) => {
    const [team, docs] = await Promise.all([newWorkspace(), startUpstream()]);

    const { status, body } = await team.post("/api/servers", { name: "docs", url: docs.url, ...wrong });

    expect([status, Object.keys(body.fields)]).toEqual([400, Object.keys(wrong)]);
    expect((await ok(team.get("/api/servers"))).servers.filter(({ editable }) => editable)).toEqual([]);
    expect(docs.requests).toEqual([]);
  });

  test("on loopback is out of a workspace admin's reach, by registering, editing or detecting", async () => {
    const [team, inside] = await Promise.all([newWorkspace(), startUpstream()]);
    const [owner] = await Promise.all([
      newUser(team, { role: "owner" }),
      newServer(team, {}, { name: "docs" }),
    ]);
    const { url } = inside;

    const replies = await Promise.all([
      owner.post("/api/servers", { name: "inside", url }),
      owner.patch("/api/servers/docs", { url }),
      owner.post("/api/servers/detect", { url }),
    ]);

    for (const { status, body } of replies)
      expect([status, body.reason]).toEqual([403, expect.stringContaining("loopback")]);
    expect(inside.requests).toEqual([]);
    expect((await owner.patch("/api/servers/docs", { description: "Still theirs to edit" })).status).toBe(
      200,
    );
  });
});

describe("an instance server", () => {
  async function newInstanceServer(options, fields = {}) {
    const server = await newServer(admin, options, { scope: "instance", ...fields });
    onTestFinished(() => admin.delete(`/api/servers/${server.name}`));
    return server;
  }

  test("serves every workspace, whose admins see neither its address nor its health, and cannot change it", async () => {
    const owner = await newUser(await newWorkspace(), { role: "owner" });
    await rpcClient(owner).toolNames();
    const shared = await newInstanceServer(saying("shared"));
    const path = `/api/servers/${shared.name}`;

    expect(await who(owner, shared.name)).toBe("shared");
    const { body, text } = await owner.get(path);
    expect(body).toMatchObject({ scope: "instance", editable: false, tool_count: 1 });
    expect(text + (await owner.get("/api/servers")).text).not.toMatch(/127\.0\.0\.1|"health"/);
    const changes = [owner.patch(path, { enabled: false }), owner.delete(path), owner.post(`${path}/health`)];
    expect((await Promise.all(changes)).map(({ status }) => status)).toEqual([403, 403, 403]);
    expect(
      (await owner.post("/api/servers", { name: "mine", url: shared.url, scope: "instance" })).status,
    ).toBe(403);
  });

  test("is called with each workspace's own credential of that name, and never with the operator's", async () => {
    const credential = await newCredential(admin, { token: "the-operators" });
    const shared = await newInstanceServer(saying("shared"), { credential });
    const [team, without] = await Promise.all([newWorkspace(), newWorkspace()]);

    await ok(
      team.post("/api/credentials", { name: credential, type: "bearer", fields: { token: "the-teams" } }),
    );

    await expect.poll(() => who(team, shared.name)).toBe("shared");
    expect(await who(without, shared.name)).not.toBe("shared");
    expect(shared.received("tools/call").map(({ headers }) => headers.authorization)).toEqual([
      "Bearer the-teams",
    ]);
  });

  test("is shadowed by a workspace's own, which takes over none of its grants", async () => {
    const [shared, team] = await Promise.all([newInstanceServer(saying("shared")), newWorkspace()]);
    const key = await newKey(team, { grants: [shared.name] });

    await newServer(team, saying("own"), { name: shared.name });

    expect([await who(team, shared.name), await who(admin, shared.name)]).toEqual(["own", "shared"]);
    expect(await rpcClient(key).toolNames()).toEqual([]);
    expect((await ok(team.get(`/api/mcp/keys/${key.id}`))).grants).toEqual([`shadowed:${shared.name}`]);
  });
});

test("a server from the settings is read-only, and shadowed for as long as a registration has its name", async () => {
  const [name, upstream] = [unique("env"), await startUpstream(saying("env"))];
  const setting = `MCP_${name.toUpperCase().replace("-", "_")}_URL`;
  useSettings({ [setting]: upstream.url });
  const team = await newWorkspace();

  await expect.poll(() => who(team, name)).toBe("env");
  expect(await ok(admin.get(`/api/servers/${name}`))).toMatchObject({ origin: "env", editable: false });
  expect((await admin.delete(`/api/servers/${name}`)).body.error).toContain(setting);

  await newServer(team, saying("registered"), { name });
  expect(await who(team, name)).toBe("registered");
  await ok(team.delete(`/api/servers/${name}`));
  expect(await who(team, name)).toBe("env");
});
