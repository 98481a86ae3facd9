import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { sdkClient } from "../support/clients/sdk.ts";
import { serve } from "../support/http/serve.ts";
import { atEnd } from "./support/cleanup.ts";
import { startPatchbay } from "./support/patchbay.ts";

test("Patchbay's own REST API is served as tools, from its own document", async () => {
  const [gateway, behind] = await Promise.all([startPatchbay({ isolates: 2 }), startPatchbay()]);
  const fields = { token: behind.admin.key };
  await ok(gateway.admin.post("/api/credentials", { name: "key", type: "bearer", fields }));
  const server = {
    name: "behind",
    url: behind.url,
    openapi: `${behind.url}/openapi.json`,
    credential: "key",
  };
  const { tools, warnings } = await ok(gateway.admin.post("/api/servers", server));
  const client = await sdkClient(gateway.admin);

  await client.callTool({ name: "behind__create_group", arguments: { body: { name: "Readers" } } });
  const { content } = await client.callTool({ name: "behind__list_groups", arguments: { limit: 1 } });

  expect([...warnings, ...tools.filter(({ held_back }) => held_back)]).toEqual([]);
  expect(JSON.parse(content[0].text).groups).toMatchObject([{ name: "Readers" }]);
});

test("the cron downloads a document again only when its ETag has changed", async () => {
  let etag = "first";
  const statuses = [];
  const api = await serve((_request, { method, headers }) => {
    if (method === "HEAD") return new Response();
    const fresh = headers["if-none-match"] === etag;
    statuses.push(fresh ? 304 : 200);
    const document = { openapi: "3.1.0", paths: { "/": { get: { operationId: etag } } } };
    return fresh ? new Response(null, { status: 304 }) : Response.json(document, { headers: { etag } });
  });
  atEnd(() => api.stop());
  const patchbay = await startPatchbay();
  await ok(patchbay.admin.post("/api/servers", { name: "api", url: api.url, openapi: api.url }));
  const afterCron = async () => {
    await patchbay.runCron();
    return ok(patchbay.admin.get("/api/servers/api"));
  };

  expect(await afterCron()).toMatchObject({ sync_error: null, tools: [{ name: "first" }] });
  etag = "second";
  expect(await afterCron()).toMatchObject({ tools: [{ name: "second" }] });
  expect(statuses).toEqual([200, 304, 200]);
});
