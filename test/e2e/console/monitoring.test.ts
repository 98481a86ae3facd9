import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { serve } from "../../support/http/serve.ts";
import { auditedCalls, newServer } from "../../support/make.ts";
import { atEnd } from "../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import { adminWindow, confirm, field, fill, inspect, mainText, press, row, violations } from "./browser.ts";

let patchbay: Patchbay;
let page: Page;

beforeAll(async () => {
  patchbay = await startPatchbay();
  page = await adminWindow(patchbay);
});

test("an admin pins a server, reads a diff, and approves only what the page showed", async () => {
  const docs = await newServer(patchbay.admin, {}, { name: "docs" });
  atEnd(docs.stop);
  await page.goto("/servers/docs/edit");
  await page.getByLabel("Pinned").check();
  await press(page, "Save");
  docs.tools[0].description = "Says the <b>secret</b> text back";
  docs.tools.push({ name: "wipe", description: "Deletes everything.\nIt cannot be undone." });
  await press(page, "Sync tools");
  await press(page, "Review them");
  expect(await page.locator("ins mark").first().innerText()).toContain("<b>secret</b>");
  await inspect(page, "/servers/docs/changes", "held");

  docs.tools[0].description = "Changed again";
  await ok(patchbay.admin.post("/api/servers/docs/sync"));
  await press(page, "Approve these 2");
  expect(await mainText(page)).toContain("nothing was approved");
  await press(page, "Approve these 2");

  expect(await rpcClient(patchbay.admin).toolNames("docs_")).toHaveLength(4);
});

test("an admin adds, tests, edits and deletes a webhook", async () => {
  const receiver = await serve(() => new Response("ok"));
  atEnd(receiver.stop);
  await inspect(page, "/webhooks/_new", "empty");
  await fill(page, { Name: "ops", URL: `${receiver.url}/hush` });
  await press(page, "Add webhook");
  expect(await mainText(page)).toContain("whsec_");
  expect(await violations(page)).toEqual([]);
  await press(page, "Done");
  await press(page, "Edit");
  await page.getByLabel("A server works again").uncheck();
  await press(page, "Save");
  await press(page, "Send a test");

  expect(await row(page, "test").innerText()).toContain("delivered");
  expect(receiver.requests[0].url.pathname).toBe("/hush");
  expect(await page.content()).not.toMatch(/hush|whsec_|server\.recovered/);
  await inspect(page, "/webhooks/ops", "used");
  await confirm(page, "Delete");
  expect(await mainText(page)).toContain("No webhooks yet");
});

test("the feed exports what its filters match", async () => {
  for (const name of ["=first", "second"]) await rpcClient(patchbay.admin).call(name);
  await auditedCalls(patchbay.admin, { outcome: "denied" }, 2);
  await page.goto("/admin/mcp/calls");
  await field(page, "Tool").fill("first");
  await press(page, "Filter");

  const [file] = await Promise.all([page.waitForEvent("download"), page.getByText("Export CSV").click()]);

  const [, ...lines] = readFileSync(await file.path(), "utf8")
    .trim()
    .split("\r\n");
  expect(lines).toEqual([expect.stringContaining(`"'=first"`)]);
});
