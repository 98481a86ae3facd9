import { expect, test, vi } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { auditedCalls, newWorkspace, runCron } from "../../support/setup.ts";
import { newVendor, oauthError } from "../../support/upstream/oauth.ts";

vi.setConfig({ testTimeout: 60_000 });
const PATIENTLY = { timeout: 20_000, interval: 100 };

async function connected(tokens = {}, options = {}) {
  const team = await newWorkspace();
  const vendor = await newVendor(team, { tokens }, {}, options);
  await vendor.connect();
  const call = () => rpcClient(team).call(`${vendor.name}__echo`, { text: "hi" });
  const status = async () => (await ok(team.get(`/api/servers/${vendor.name}/connection`))).status;
  return { team, vendor, call, status };
}

/** Connecting takes over a second, so the token that it leaves has run out. */
async function expired() {
  const made = await connected({ expires_in: 1 });
  made.vendor.tokens = {};
  const before = made.vendor.refreshes().length;
  return { ...made, refreshes: () => made.vendor.refreshes().slice(before) };
}

test("ten calls that find the token expired share one refresh, and none is sent with the old token", async () => {
  const { vendor, call, refreshes } = await expired();
  vendor.access.clear();

  const replies = await Promise.all(Array.from({ length: 10 }, call));

  expect(replies.map(({ text }) => text)).toEqual(Array(10).fill("hi"));
  expect(refreshes()).toMatchObject([{ resource: vendor.url }]);
  expect(vendor.calls()).toHaveLength(10);
});

test("a token that is nearly due is renewed behind calls that do not wait for it", async () => {
  const { vendor, call } = await connected({ expires_in: 12 });
  const held = Promise.withResolvers<undefined>();
  vendor.script.token = () => held.promise;
  vendor.tokens = {};

  await vi.waitFor(async () => {
    await call();
    expect(vendor.refreshes()).toHaveLength(1);
  }, PATIENTLY);
  expect((await call()).text).toBe("hi");
  held.resolve(undefined);

  await vi.waitFor(async () => {
    await call();
    expect(new Set(vendor.calls().map(({ headers }) => headers.authorization)).size).toBe(2);
  }, PATIENTLY);
  expect(vendor.refreshes()).toHaveLength(1);
});

test("the cron renews a token that no call does", async () => {
  const { refreshes } = await expired();
  await runCron();
  expect(refreshes()).toHaveLength(1);
});

test("the old refresh token is kept when the reply has none, and no lifetime does not mean expired", async () => {
  const { vendor, call } = await connected({ expires_in: undefined });
  vendor.tokens = { refresh_token: undefined, expires_in: undefined };

  for (const round of [1, 2]) {
    await call();
    vendor.access.clear();
    expect((await call()).text).toBe("hi");
    expect(vendor.refreshes()).toHaveLength(round);
  }
  expect(new Set(vendor.refreshes().map(({ refresh_token }) => refresh_token)).size).toBe(1);
});

test("a token endpoint that is down fails the call and not the connection", async () => {
  const { vendor, call, status } = await expired();
  vendor.script.token = () => new Response("Back soon", { status: 503 });

  expect((await call()).text).toMatch(/try again shortly.*HTTP 503: Back soon/);
  expect(await status()).toBe("connected");

  vendor.script = {};
  expect((await call()).text).toBe("hi");
});

test("a refresh that is refused asks for a reconnection, with the reason and without the token", async () => {
  const { team, vendor, call, status, refreshes } = await expired();
  vendor.script.token = (form) => oauthError("invalid_grant", `${form.get("refresh_token")} was revoked`);

  for (const { text } of [await call(), await call()]) {
    expect(text).toContain("invalid_grant: [redacted] was revoked");
    expect(text).toContain(`reconnect it at http://localhost:8080/connect/${team.name}/${vendor.name}`);
  }
  const [audited] = await auditedCalls(team, { server: vendor.name }, 2);
  expect(audited.error_message).toContain("invalid_grant");
  expect(await status()).toBe("needs_reconnect");
  expect(refreshes()).toHaveLength(1);

  vendor.script = {};
  await vendor.connect();
  expect((await call()).text).toBe("hi");
});

test("a 401 gets one refresh and one re-send, in the same upstream session", async () => {
  const { vendor, call } = await connected({}, { kind: "sessions" });
  await call();
  const handshakes = vendor.mcp.received("initialize").length;
  vendor.access.clear();

  expect((await call()).text).toBe("hi");
  expect(vendor.refreshes()).toHaveLength(1);
  expect(vendor.calls()).toHaveLength(3);
  expect(vendor.mcp.received("initialize")).toHaveLength(handshakes);
});

test("a second 401 is a tool error that says how to reconnect, and nothing is tried again", async () => {
  const { team, vendor, call, status } = await connected();
  vendor.mcp.script["tools/call"] = () => new Response("No", { status: 401 });

  for (const reply of [await call(), await call()]) {
    expect(reply).toMatchObject({ status: 200, result: { isError: true } });
    expect(JSON.parse(reply.text).error).toMatch(
      new RegExp(`"${vendor.name}" refused.*reconnect it at http`),
    );
  }
  expect(vendor.refreshes()).toHaveLength(1);
  expect(vendor.calls()).toHaveLength(2);
  expect(await status()).toBe("needs_reconnect");

  vendor.mcp.script = {};
  await ok(team.post(`/api/servers/${vendor.name}/sync`));
  expect((await call()).text).toBe("hi");
});

test("a 403 is about one call: nothing is refreshed, and the scopes it names join the next sign-in", async () => {
  const { vendor, call, status } = await connected({ scope: "read" });
  const headers = { "www-authenticate": 'Bearer error="insufficient_scope", scope="write"' };
  vendor.mcp.script["tools/call"] = () => new Response("No", { status: 403, headers });

  expect((await call()).text).toMatch(/needs more permissions for this: write.*reconnect/);
  expect(vendor.refreshes()).toEqual([]);
  expect(await status()).toBe("connected");
  expect((await vendor.begin()).searchParams.get("scope")).toBe("read write");
});

test("a renewed token that the server echoes is masked", async () => {
  const { team, vendor } = await connected();
  vendor.access.clear();
  vendor.mcp.tools.find(({ name }) => name === "echo").run = () => `Hello, ${[...vendor.access.keys()]}`;

  expect((await rpcClient(team).call(`${vendor.name}__echo`)).text).toBe("Hello, [redacted]");
});

test("tokens that arrive after Disconnect are revoked, not saved", async () => {
  const { team, vendor, call, status } = await connected();
  vendor.access.clear();
  vendor.script.revoke = () => new Response();
  vendor.script.token = async () => {
    await ok(team.post(`/api/servers/${vendor.name}/disconnect`));
    vendor.script = {};
    return undefined;
  };

  expect((await call()).text).toContain("is not connected");
  expect([vendor.access.size, vendor.refresh.size]).toEqual([0, 0]);
  expect(await status()).toBe("not_connected");
});
