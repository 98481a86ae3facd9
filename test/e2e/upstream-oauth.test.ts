import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { newVendor } from "../support/upstream/oauth.ts";
import { atEnd } from "./support/cleanup.ts";
import { STORAGES, startPatchbay } from "./support/patchbay.ts";

async function connected(storage: (typeof STORAGES)[number], tokens = {}) {
  const patchbay = await startPatchbay({ isolates: 2, storage });
  const vendor = await newVendor(patchbay.admin, { tokens });
  atEnd(vendor.stop);
  await vendor.connect();
  const isolates = patchbay.each(patchbay.admin);
  const call = async (turn: number) =>
    (await rpcClient(isolates[turn % 2]).call(`${vendor.name}__echo`, { text: "hi" })).text;
  const calls = (count: number) => Promise.all(Array.from({ length: count }, (_, turn) => call(turn)));
  return { patchbay, vendor, call, calls };
}

test.each(STORAGES)(
  "two isolates that find the token expired spend the refresh token once (%s)",
  async (storage) => {
    // Connecting takes over a second, so the token has run out by the end of it.
    const { patchbay, vendor, calls } = await connected(storage, { expires_in: 1 });
    vendor.tokens = {};
    const before = vendor.refreshes().length;

    expect(await calls(10)).toEqual(Array(10).fill("hi"));
    expect(vendor.refreshes()).toHaveLength(before + 1);

    await patchbay.restart({ crash: true });
    vendor.access.clear();
    expect(await calls(10)).toEqual(Array(10).fill("hi"));
    expect(vendor.refreshes()).toHaveLength(before + 2);
  },
);

test("an isolate whose token another has replaced takes the new one, without a refresh of its own", async () => {
  const { vendor, call, calls } = await connected("embedded");
  await calls(2);
  vendor.access.clear();

  expect([await call(0), await call(1)]).toEqual(["hi", "hi"]);
  expect(vendor.refreshes()).toHaveLength(1);
});

test("tokens that the database could not take are saved later, and not used until then", async () => {
  const { patchbay, vendor, call } = await connected("libsql");
  vendor.access.clear();
  vendor.script.token = () => {
    patchbay.libsql.failing = true;
  };
  expect(await call(0)).not.toBe("hi");
  expect(vendor.mcp.received("tools/call")).toEqual([]);

  patchbay.libsql.failing = false;
  expect(await call(1)).toBe("hi");
  expect(vendor.refreshes()).toHaveLength(1);
});

test("once Disconnect has returned, neither isolate sends the token", async () => {
  const { patchbay, vendor, calls } = await connected("embedded");
  await calls(2);

  await ok(patchbay.admin.post(`/api/servers/${vendor.name}/disconnect`));

  for (const text of await calls(2)) expect(text).toContain("is not connected");
  expect(vendor.calls()).toHaveLength(2);
});

test("with a public address, Patchbay's client id is its metadata document, where the issuer takes one", async () => {
  const patchbay = await startPatchbay();
  const vendor = await newVendor(patchbay.admin, {
    metadata: { client_id_metadata_document_supported: true },
  });
  atEnd(vendor.stop);
  expect((await vendor.begin()).searchParams.get("client_id")).toMatch(/^client-/);

  await patchbay.restart({ settings: { PUBLIC_URL: "https://patchbay.example.com" } });
  const asked = (await vendor.begin()).searchParams;

  expect(asked.get("client_id")).toBe("https://patchbay.example.com/upstream-oauth/client.json");
  expect(await (await patchbay.fetch("/upstream-oauth/client.json")).json()).toMatchObject({
    client_id: asked.get("client_id"),
    redirect_uris: [asked.get("redirect_uri")],
  });
  expect(vendor.received("register")).toHaveLength(1);
});
