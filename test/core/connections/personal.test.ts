import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { openPlatform } from "../../../workers/platform.ts";
import { gatewayFetch, ORIGIN, ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newCredential, newServer, newUser, newWorkspace, runCron } from "../../support/setup.ts";
import { newPerson } from "../../support/signed-in.ts";
import { newVendor } from "../../support/upstream/oauth.ts";

vi.setConfig({ testTimeout: 60_000 });

const tools = (owner: string, ...names: string[]) =>
  names.map((name) => ({ name, annotations: { readOnlyHint: true }, run: () => `${name} of ${owner}` }));

async function setUp(grant = "") {
  const team = await newWorkspace();
  const toolsOf = { a: tools("a", "one", "two", "three", "four", "five"), b: tools("b", "one", "two") };
  const vendor = await newVendor(team, { toolsOf }, { personal: "oauth" });
  const [a, b] = [await newPerson(team, vendor.name + grant), await newPerson(team, vendor.name + grant)];
  const list = async (actor) =>
    (await rpcClient(actor).toolNames(vendor.name)).map((name) => name.split("__")[1]);
  const call = (actor, tool: string) => rpcClient(actor).call(`${vendor.name}__${tool}`);
  return { team, vendor, a, b, list, call, link: `${ORIGIN}/connect/${team.name}/${vendor.name}` };
}

const postForm = (url: string, { cookie }, fields = {}, origin = ORIGIN) =>
  gatewayFetch(url, { method: "POST", headers: { cookie, origin }, body: new URLSearchParams(fields) });

test("each person has their own tools, and calls with their own account", async () => {
  const { team, vendor, a, b, list, call } = await setUp();
  await vendor.connect(a, "a");
  await vendor.connect(b, "b");

  expect([await list(a), await list(b), await list(team)].map(({ length }) => length)).toEqual([5, 2, 1]);
  expect([(await call(a, "one")).text, (await call(b, "one")).text]).toEqual(["one of a", "one of b"]);
  expect((await call(b, "five")).error.code).toBe(-32602);
  expect(vendor.registered.health).toBe("up");
});

test("someone who has not connected gets the link in the list and on any call, and a stranger gets nothing", async () => {
  const { team, vendor, a, list, call, link } = await setUp("@one");

  const { result } = await rpcClient(a, { path: `/mcp-proxy/${vendor.name}` }).request("tools/list");
  expect(result.tools).toMatchObject([{ name: "connect", description: expect.stringContaining(link) }]);
  for (const tool of ["connect", "one"]) {
    expect(await call(a, tool)).toMatchObject({
      result: { isError: true },
      text: expect.stringContaining(link),
    });
  }
  expect(vendor.calls()).toEqual([]);

  const stranger = await newUser(team);
  expect(await list(stranger)).toEqual([]);
  expect((await call(stranger, "connect")).error.code).toBe(-32602);
  expect((await ok(stranger.get("/api/connections"))).connections).toEqual([]);
});

test("the link leads through sign-in and one button to the granted tools", async () => {
  const { vendor, a, list, link } = await setUp("@one+five");
  const headers = { cookie: a.cookie };

  expect((await gatewayFetch(link)).headers.get("location")).toMatch(/^\/sign-in\?next=%2Fconnect/);
  expect(await (await gatewayFetch(link, { headers })).text()).toContain(`Connect ${vendor.name}`);
  expect((await postForm(link, a, {}, "https://other.example")).status).toBe(403);
  const away = (await postForm(link, a)).headers.get("location");
  expect(await (await gatewayFetch(vendor.consent(away, "a"), { headers })).text()).toContain("is connected");

  expect(await list(a)).toEqual(["five", "one"]);
  expect((await ok(a.get("/api/connections"))).connections).toMatchObject([
    { status: "connected", connect_url: link },
  ]);
});

test("a sign-in that is passed to someone else connects nobody, and cannot be taken up again", async () => {
  const { vendor, a, b, list } = await setUp();
  for (const cookie of [b.cookie, ""]) {
    const callback = vendor.consent((await vendor.begin(a)).href, "b");
    expect((await gatewayFetch(callback, { headers: { cookie } })).status).toBe(403);
    expect((await gatewayFetch(callback, { headers: { cookie: a.cookie } })).status).toBe(400);
  }
  expect(vendor.forms("token")).toEqual([]);
  expect([await list(a), await list(b)]).toEqual([["connect"], ["connect"]]);
});

test("the cron keeps each list fresh, and one person's read-only marks leave another's alone", async () => {
  const { vendor, a, b, list } = await setUp("@read");
  await vendor.connect(a, "a");
  await vendor.connect(b, "b");
  vendor.servers.b.tools = [{ name: "one" }, ...tools("b", "six")];

  await runCron();

  expect(await list(b)).toEqual(["six"]);
  expect(await list(a)).toEqual(["five", "four", "one", "three", "two"]);
});

test("disconnecting, or being removed, revokes that person's tokens and nobody else's", async () => {
  const { team, vendor, a, b, list, call, link } = await setUp();
  await vendor.connect(a, "a");
  await vendor.connect(b, "b");

  await ok(a.post(`/api/servers/${vendor.name}/disconnect`));
  expect(await list(a)).toEqual(["connect"]);
  expect((await call(a, "one")).text).toContain(link);
  expect((await call(b, "one")).text).toBe("one of b");
  expect([...vendor.refresh.values()]).toEqual(["b"]);

  await ok(team.delete(`/api/users/${b.id}`));
  await expect.poll(() => vendor.refresh.size, { timeout: 10_000 }).toBe(0);
  const left = ["connections", "entries"].map((table) => ({
    sql: `select * from ${table} where server_id = ?`,
    params: [vendor.registered.id],
  }));
  expect(await openPlatform(env, { waitUntil() {} }).main(left)).toEqual([[], []]);
});

test("a person's fixed token fills the server's template, and a wrong one leads back to the link", async () => {
  const team = await newWorkspace();
  const accepts = ({ headers }) => headers.authorization === `Basic ${btoa("a@example.com:right-token")}`;
  const header_template = "Authorization: Basic {base64:email:token}";
  const server = await newServer(team, { accepts }, { personal: "token", header_template });
  const person = await newPerson(team, server.name);
  const link = `${ORIGIN}/connect/${team.name}/${server.name}`;
  const enter = (fields: object) => person.put(`/api/servers/${server.name}/token`, { fields });
  const call = async (actor) => (await rpcClient(actor).call(`${server.name}__echo`, { text: "hi" })).text;

  expect((await enter({ token: "right-token" })).body.fields).toEqual({ "fields.email": "Required" });
  expect((await enter({ email: "a@example.com", token: "wrong-token" })).body.status).toBe("needs_reconnect");
  expect(await call(person)).toContain(`reconnect their own account at ${link}`);

  await postForm(link, person, { "fields.email": "a@example.com", "fields.token": "right-token" });
  expect(await call(person)).toBe("hi");
  expect(await call(team)).toContain(link);
});

test("a server cannot have both a stored credential and personal accounts", async () => {
  const team = await newWorkspace();
  const credential = await newCredential(team, { token: "fixed-token" });
  await expect(newServer(team, {}, { credential, personal: "oauth" })).rejects.toThrow("not both");
});
