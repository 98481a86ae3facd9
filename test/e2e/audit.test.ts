import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { startLibsql } from "../support/libsql.ts";
import { auditedCalls, newServer } from "../support/make.ts";
import { atEnd } from "./support/cleanup.ts";
import { startPatchbay } from "./support/patchbay.ts";

test("rows spooled by two isolates during an outage survive a crash, and arrive once", async () => {
  const store = await startLibsql();
  atEnd(() => store.stop());
  const patchbay = await startPatchbay({ isolates: 2, settings: { LIBSQL_AUDIT_URL: store.url } });
  const { admin, logs } = patchbay;
  const docs = await newServer(admin);
  atEnd(() => docs.stop());

  store.failing = true;
  const texts = Array.from({ length: 30 }, (_, n) => `call ${n}`);
  for (const text of texts)
    expect((await rpcClient(admin).call(`${docs.name}__echo`, { text })).text).toBe(text);
  expect((await admin.get("/api/admin/mcp/calls")).status).toBe(503);
  const retries = () => logs.filter((line) => line.includes("Spooled audit rows")).length;
  const before = retries();
  await expect.poll(retries, { timeout: 20_000 }).toBeGreaterThan(before + 1);
  await patchbay.restart({ crash: true });
  store.failing = false;

  const counted = async () => (await ok(admin.get("/api/admin/mcp/series"))).totals.calls;
  await expect.poll(counted, { timeout: 20_000 }).toBe(30);
  const calls = await auditedCalls(admin, {}, 30);
  expect(calls.map((call) => call.result_summary).sort()).toEqual(texts.sort());
});
