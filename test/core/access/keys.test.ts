import { describe, expect, test, vi } from "vitest";
import { ok, restClient } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newKey, newServer, newUser, newWorkspace } from "../../support/setup.ts";

const ping = (actor) => rpcClient(actor).request("ping");
const inMs = (ms) => new Date(Date.now() + ms).toISOString();

describe.concurrent("a key", () => {
  test("is shown once, and afterwards known by its start and its last use", async () => {
    const team = await newWorkspace();
    const { status, body, headers } = await team.post("/api/mcp/keys", { name: "laptop" });
    expect([status, headers.get("cache-control")]).toEqual([201, "no-store"]);
    expect(body).toMatchObject({
      api_key: expect.stringMatching(/^patchbay_mcp_.{43}$/),
      last_used_at: null,
    });

    await ping(restClient(body.api_key));

    const listed = async () => {
      const list = await team.get("/api/mcp/keys");
      expect(list.body.keys).toMatchObject([
        { id: body.id, is_active: true, last_used_at: expect.any(String) },
      ]);
      return list;
    };
    const list = await vi.waitFor(listed, 10_000);
    expect(body.api_key.startsWith(list.body.keys[0].key_prefix)).toBe(true);
    expect(list.text + (await team.get("/api/admin/audit")).text).not.toContain(body.api_key);
  });

  test.each([
    ["revoked", (team, id) => team.post(`/api/mcp/keys/${id}/revoke`), [{ is_active: false }]],
    ["deleted", (team, id) => team.delete(`/api/mcp/keys/${id}`), []],
  ])("that was %s is refused at once, and makes no call", async (_how, end, left) => {
    const team = await newWorkspace();
    const [docs, key] = await Promise.all([newServer(team), newKey(team)]);
    expect((await ping(key)).status).toBe(200);

    await ok(end(team, key.id));

    expect((await rpcClient(key).call(`${docs.name}__echo`)).status).toBe(401);
    expect((await key.get("/api/mcp/keys")).status).toBe(401);
    expect(docs.received("tools/call")).toEqual([]);
    expect((await ok(team.get("/api/mcp/keys"))).keys).toMatchObject(left);
  });

  test("stops working when it expires, and says so", async () => {
    const team = await newWorkspace();
    const expires_at = inMs(4000);
    const key = await newKey(team, { expires_at });
    expect((await ping(key)).status).toBe(200);

    await scheduler.wait(Date.parse(expires_at) - Date.now() + 10);

    expect(await ping(key)).toMatchObject({ status: 401, raw: expect.stringContaining("expired") });
    expect((await ok(team.get(`/api/mcp/keys/${key.id}`))).is_active).toBe(false);
  });

  test("cannot make one that outlives it", async () => {
    const expires_at = inMs(3_600_000);
    const key = await newKey(await newWorkspace(), { expires_at });

    expect(await ok(key.post("/api/mcp/keys", { name: "child" }))).toMatchObject({ expires_at });
    expect((await key.post("/api/mcp/keys", { name: "child", expires_at: inMs(7_200_000) })).status).toBe(
      400,
    );
  });

  test("that was made with grants has no administrative right, though its owner has", async () => {
    const team = await newWorkspace();
    const key = await newKey(team, { grants: [(await newServer(team)).name, "patchbay"] });

    expect((await key.get("/api/servers")).status).toBe(403);
    expect((await key.post("/api/mcp/keys", { name: "wider" })).status).toBe(403);
  });

  test("of a member is out of other members' reach", async () => {
    const team = await newWorkspace();
    const [one, other] = await Promise.all([newUser(team), newUser(team)]);

    expect((await ok(one.get("/api/mcp/keys"))).keys).toMatchObject([{ id: one.keyId }]);
    expect((await one.post(`/api/mcp/keys/${other.keyId}/revoke`)).status).toBe(404);
    expect((await one.post("/api/mcp/keys", { name: "theirs", user_id: other.id })).status).toBe(403);
  });

  test.each([
    [{}, "name"],
    [{ name: "  " }, "name"],
    [{ name: "k", grant: ["docs"] }, "grant"],
    [{ name: "k", grants: "docs" }, "grants"],
    [{ name: "k", scope: "root" }, "scope"],
    [{ name: "k", expires_at: "tomorrow" }, "expires_at"],
    [{ name: "k", expires_at: "2020-01-01T00:00:00Z" }, "future"],
  ])("is not made from %j", async (input, cause) => {
    const team = await newWorkspace();

    const { status, body } = await team.post("/api/mcp/keys", input);

    expect([status, body.error]).toEqual([400, expect.stringContaining(cause)]);
    expect((await ok(team.get("/api/mcp/keys"))).keys).toEqual([]);
  });
});

test("keys are listed in pages, with no gap or repeat", async () => {
  const team = await newWorkspace();
  const made = await Promise.all([1, 2, 3].map(() => newKey(team)));

  const first = await ok(team.get("/api/mcp/keys?limit=2"));
  const second = await ok(team.get(`/api/mcp/keys?limit=2&cursor=${first.next_cursor}`));

  expect([...first.keys, ...second.keys].map(({ id }) => id).sort()).toEqual(made.map(({ id }) => id).sort());
  expect(second.next_cursor).toBeNull();
});
