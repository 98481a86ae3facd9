import { env } from "cloudflare:workers";
import { createHash } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { openPlatform } from "../../../workers/platform.ts";
import { admin, gatewayFetch, ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newCredential, newUser, newWorkspace } from "../../support/setup.ts";
import { newVendor, startVendor } from "../../support/upstream/oauth.ts";

vi.setConfig({ testTimeout: 60_000 });

async function setUp(habits = {}) {
  const team = await newWorkspace();
  const vendor = await newVendor(team, habits);
  const call = async (actor = team) =>
    (await rpcClient(actor).call(`${vendor.name}__echo`, { text: "hi" })).text;
  return { team, vendor, call, path: `/api/servers/${vendor.name}` };
}

test("Disconnect revokes the tokens and keeps the grants, which work again after Reconnect", async () => {
  const { team, vendor, call, path } = await setUp();
  await vendor.connect();
  const member = await newUser(team, { grants: [`${vendor.name}@echo`] });
  expect(await call(member)).toBe("hi");

  expect(await ok(team.post(`${path}/disconnect`))).toEqual({ revoked: true });
  expect([vendor.access.size, vendor.refresh.size]).toEqual([0, 0]);
  expect(await call(member)).toContain("An admin must connect it at");
  expect(await ok(team.get(path))).toMatchObject({
    health: "needs_oauth",
    connection: { status: "not_connected" },
  });

  await vendor.connect();
  expect(await call(member)).toBe("hi");
});

test("an issuer that is known only by OpenID discovery is asked to revoke too", async () => {
  const metadata = {
    jwks_uri: "https://keys.example",
    subject_types_supported: [],
    id_token_signing_alg_values_supported: [],
  };
  const { team, vendor, path } = await setUp({ metadata, metadataPath: "/.well-known/openid-configuration" });
  await vendor.connect();
  expect(await ok(team.post(`${path}/disconnect`))).toEqual({ revoked: true });
});

test("Disconnect works when the issuer is down, and says that nothing was revoked", async () => {
  const { team, vendor, call, path } = await setUp({ script: { revoke: () => Response.error() } });
  await vendor.connect();
  expect(await ok(team.post(`${path}/disconnect`))).toEqual({ revoked: false });
  expect(await call()).toContain("is not connected");
});

test("only an admin connects or disconnects the shared account", async () => {
  const { team, vendor, path } = await setUp();
  const [holder, stranger] = [await newUser(team, { grants: [vendor.name] }), await newUser(team)];
  for (const action of ["connect", "disconnect"]) {
    expect((await holder.post(`${path}/${action}`)).status).toBe(403);
    expect((await stranger.post(`${path}/${action}`)).status).toBe(404);
  }
});

test("the database holds no token in the clear", async () => {
  const { vendor } = await setUp();
  await vendor.connect();
  const rows = await openPlatform(env, { waitUntil() {} }).main([
    { sql: "select * from connections", params: [] },
  ]);
  expect(JSON.stringify(rows)).toContain(vendor.registered.id);
  for (const token of [...vendor.access.keys(), ...vendor.refresh.keys()])
    expect(JSON.stringify(rows)).not.toContain(token);
});

test("a state works once, and for ten minutes", async () => {
  const { vendor } = await setUp();
  const [first, late] = [await vendor.begin(), await vendor.begin()];
  expect((await gatewayFetch(vendor.consent(first.href))).status).toBe(200);
  expect((await gatewayFetch(vendor.consent(first.href))).status).toBe(400);

  const age = "update connection_flows set expires_at = expires_at - 600000 where digest = ?";
  const params = [createHash("sha256").update(late.searchParams.get("state")).digest("hex")];
  await openPlatform(env, { waitUntil() {} }).main([{ sql: age, params }]);
  expect(await (await gatewayFetch(vendor.consent(late.href))).text()).toContain("expired");
  expect(vendor.forms("token")).toHaveLength(1);
});

test("a refusal at the vendor is shown as text, and leaves the account that was there", async () => {
  const { vendor, call } = await setUp();
  await vendor.connect();
  const state = (await vendor.begin()).searchParams.get("state");
  const query = new URLSearchParams({ state, error: "access_denied", error_description: "<b>No</b>" });

  const page = await gatewayFetch(`/upstream-oauth/callback?${query}`);

  expect(await page.text()).toContain("access_denied: &lt;b&gt;No");
  expect(await call()).toBe("hi");
});

test("a sign-in cannot be finished once its starter is no admin, or its server has moved", async () => {
  const { team, vendor, path } = await setUp();
  const colleague = await newUser(team, { role: "admin", grants: [vendor.name] });
  const [theirs, ours] = [await vendor.begin(colleague), await vendor.begin()];

  await ok(team.patch(`/api/users/${colleague.id}`, { role: "member" }));
  expect((await gatewayFetch(vendor.consent(theirs.href))).status).toBe(403);
  await ok(team.patch(path, { url: (await startVendor()).url }));
  expect((await gatewayFetch(vendor.consent(ours.href))).status).toBe(409);
  expect(vendor.forms("token")).toEqual([]);
});

test("the browser can be sent back to a page of Patchbay's, and to no other", async () => {
  const { team, vendor, path } = await setUp();
  for (const return_to of ["//other.example", "/\\other.example", "https://other.example"]) {
    expect((await team.post(`${path}/connect`, { return_to })).status).toBe(400);
  }
  const { authorization_url } = await ok(team.post(`${path}/connect`, { return_to: "/servers" }));
  expect((await gatewayFetch(vendor.consent(authorization_url))).headers.get("location")).toBe("/servers");
});

test.each([
  ["is removed", (team, path) => team.delete(path)],
  ["moves to another origin", async (team, path) => team.patch(path, { url: (await startVendor()).url })],
  ["becomes personal", (team, path) => team.patch(path, { personal: "oauth" })],
  [
    "gets a stored credential",
    async (team, path) => team.patch(path, { credential: await newCredential(team, { token: "fixed" }) }),
  ],
])("the tokens are revoked when the server %s", async (_name, change) => {
  const { team, vendor, path } = await setUp();
  await vendor.connect();
  await ok(change(team, path));
  await expect.poll(() => vendor.access.size + vendor.refresh.size, { timeout: 10_000 }).toBe(0);
});

test("each workspace has its own account on an instance server", async () => {
  const [connected, other] = [await newWorkspace(), await newWorkspace()];
  const vendor = await newVendor(admin, {}, { scope: "instance" });
  onTestFinished(async () => void (await admin.delete(`/api/servers/${vendor.name}`)));
  await vendor.connect(connected);

  expect(await rpcClient(connected).toolNames(vendor.name)).toContain(`${vendor.name}__echo`);
  for (const actor of [other, admin]) expect(await rpcClient(actor).toolNames(vendor.name)).toEqual([]);
});
