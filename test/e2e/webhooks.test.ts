import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { serve } from "../support/http/serve.ts";
import { newServer } from "../support/make.ts";
import { atEnd } from "./support/cleanup.ts";
import { startPatchbay } from "./support/patchbay.ts";

test("a change that two isolates find is held by both, announced once, and delivered after a crash", async () => {
  const patchbay = await startPatchbay({ isolates: 2 });
  const { admin } = patchbay;
  let status = 503;
  const receiver = await serve(() => new Response("", { status }));
  const docs = await newServer(admin, {}, { name: "docs" });
  for (const { stop } of [receiver, docs]) atEnd(stop);
  await ok(admin.post("/api/webhooks", { name: "ops", url: receiver.url }));
  await ok(admin.patch("/api/servers/docs", { pinned: true }));
  const isolates = patchbay.each(admin);
  const echoes = () =>
    Promise.all(isolates.map(async (isolate) => (await rpcClient(isolate).call("docs__echo")).error?.code));
  const deliveries = async () => (await ok(admin.get("/api/webhooks/ops/deliveries"))).deliveries;
  expect(await echoes()).toEqual([undefined, undefined]);

  docs.tools[0].description = "Something else";
  await Promise.all(isolates.map((isolate) => ok(isolate.post("/api/servers/docs/sync"))));

  expect(await echoes()).toEqual([-32602, -32602]);
  await expect.poll(deliveries).toMatchObject([{ type: "tools.changed", result: "HTTP 503" }]);
  await patchbay.restart({ crash: true });
  status = 200;
  await expect.poll(deliveries, { timeout: 90_000 }).toMatchObject([{ status: "delivered" }]);
}, 150_000);
