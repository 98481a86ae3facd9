import { expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { serve } from "../../support/http/serve.ts";
import { startUpstream } from "../../support/upstream/start.ts";
import { atEnd } from "../support/cleanup.ts";
import { startPatchbay } from "../support/patchbay.ts";
import { adminWindow, field, fill, mainText, press, violations } from "./browser.ts";

test("an admin imports servers, adds a REST API and applies a file", { timeout: 240_000 }, async () => {
  const [patchbay, upstream, api] = await Promise.all([
    startPatchbay(),
    startUpstream(),
    serve(() => new Response("pong")),
  ]);
  for (const server of [upstream, api]) atEnd(() => server.stop());
  const page = await adminWindow(patchbay, { viewport: { width: 1280, height: 800 } });
  const inspect = async (name: string) => {
    expect.soft(await violations(page), name).toEqual([]);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
  };

  await page.goto("/servers");
  await press(page, "Import");
  await inspect("import");
  const docs = { url: upstream.url, headers: { Authorization: "Bearer <token>" } };
  const buffer = Buffer.from(JSON.stringify({ servers: { docs, "<b>files</b>": { command: "files" } } }));
  await field(page, "File").setInputFiles({ name: "mcp.json", mimeType: "application/json", buffer });
  await press(page, "Import");
  expect(await mainText(page)).toMatch(/<b>files<\/b>.*stdio/s);
  await inspect("imported");
  await press(page, "Fill in docs-token");
  await fill(page, { Token: "live-0123456789" });
  await press(page, "Fill in");
  expect((await ok(patchbay.admin.post("/api/servers/docs/sync"))).health).toBe("up");

  await page.goto("/servers/_new");
  await page.getByText("A REST API").click();
  const document = "openapi: 3.1.0\npaths:\n  /ping:\n    get: { operationId: ping }";
  await fill(page, { Name: "status", URL: api.url, "OpenAPI document": document });
  await inspect("new-api");
  await press(page, "Add server");
  expect(await mainText(page)).toContain("OpenAPI, 3.1.0");
  expect((await rpcClient(patchbay.admin).call("status__ping", {})).text).toBe("pong");

  await page.goto("/configuration");
  await fill(page, { "Or its text": "groups:\n  - name: Readers\n    grants: [dcos]\n  - name: Readers" });
  await press(page, "Preview");
  expect(await mainText(page)).toMatch(/Line 3: .*\nLine 4: /);
  await inspect("configuration");
  const edit = `servers:\n  - { name: status, url: "${api.url}", openapi: ${JSON.stringify(document)}, pinned: true }`;
  await fill(page, { "Or its text": `${edit}\ngroups:\n  - name: Readers\n    grants: [docs@read]` });
  await press(page, "Preview");
  expect((await ok(patchbay.admin.get("/api/groups"))).groups).toEqual([]);
  await inspect("preview");
  await press(page, "Apply");
  expect((await ok(patchbay.admin.get("/api/groups"))).groups).toMatchObject([{ grants: ["docs@read"] }]);
});
