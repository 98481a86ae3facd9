import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { auditedCalls } from "../../support/make.ts";
import { startUpstream } from "../../support/upstream/start.ts";
import { atEnd } from "../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import { adminWindow, confirm, errorOf, field, fill, mainText, press, row, violations } from "./browser.ts";
import { addServer, startOAuthServer, trackerTools } from "./team.ts";

let patchbay: Patchbay;
let page: Page;

beforeAll(async () => {
  patchbay = await startPatchbay();
  page = await adminWindow(patchbay);
});

test("the list counts active servers, and shows by itself why one has stopped answering", async () => {
  await addServer(patchbay, { name: "steady" });
  const flaky = await addServer(patchbay, { name: "flaky" });
  await page.goto("/servers");
  expect(await mainText(page)).toContain("2 / 2 active");

  flaky.script["*"] = () => new Response("Out of order", { status: 503 });

  await expect
    .poll(() => row(page, "flaky").innerText(), { timeout: 60_000 })
    .toMatch(/Not responding.*503/s);
  expect(await mainText(page)).toContain("1 / 2 active");
});

test("a server is added with a stored credential, after Detect has found that it needs one", async () => {
  let token = "first-secret";
  const upstream = await startUpstream({
    accepts: ({ headers }) => headers.authorization === `Bearer ${token}`,
  });
  atEnd(() => upstream.stop());
  await page.goto("/credentials/_new");
  await fill(page, { Name: "not valid", Token: token });
  await press(page, "Add credential");
  expect(await page.content()).not.toContain(token);
  await fill(page, { Name: "locked-token", Token: token });
  await press(page, "Add credential");

  await page.goto("/servers/_new");
  await fill(page, { Name: "Not Valid", URL: upstream.url });
  await press(page, "Detect");
  await field(page, "Credential").selectOption("locked-token");
  await press(page, "Add server");
  expect(await errorOf(page, "Name")).toContain("lower-case letters");
  expect(await field(page, "URL").inputValue()).toBe(upstream.url);
  expect(await violations(page)).toEqual([]);

  await fill(page, { Name: "locked" });
  await Promise.all([page.waitForEvent("load"), field(page, "Name").press("Enter")]);
  expect(await mainText(page)).toMatch(/Responding.*Added locked.*locked__echo/s);

  token = "second-secret";
  await page.goto("/credentials");
  await confirm(row(page, "locked-token"), "Delete");
  expect(await page.getByRole("alert").innerText()).toContain("A server uses the credential");
  await press(page, "Replace locked-token");
  await fill(page, { Token: token });
  await press(page, "Replace");
  expect((await rpcClient(patchbay.admin).call("locked__echo", { text: "hi" })).text).toBe("hi");
});

test("a server is edited, and removed after a confirmation", async () => {
  await addServer(patchbay, { name: "passing", description: "Soon gone" });
  await page.goto("/servers/passing/edit");
  await fill(page, { Description: "" });
  await page.getByLabel("Enabled").uncheck();
  await press(page, "Save");
  expect(await ok(patchbay.admin.get("/api/servers/passing"))).toMatchObject({
    description: null,
    enabled: false,
  });

  await page.getByRole("button", { name: "Remove" }).click();
  expect(await violations(page)).toEqual([]);
  await page.keyboard.press("Escape");
  await confirm(page, "Remove");
  expect(await page.getByRole("status").innerText()).toBe("Removed passing.");
  expect((await patchbay.admin.get("/api/servers/passing")).status).toBe(404);
});

test("a shared OAuth account is connected and disconnected from the server's page", async () => {
  const vendor = await startOAuthServer("team");
  await page.goto("/servers/_new");
  await fill(page, { Name: "chat", URL: vendor.url });
  await press(page, "Detect");
  await field(page, "Whose account").selectOption("One that the workspace shares");
  await press(page, "Add server");

  await press(page, "Connect");
  await press(page, "Allow");
  expect(await mainText(page)).toMatch(/chat is connected.*chat__whoami/s);

  await confirm(page, "Disconnect");
  expect(await mainText(page)).toContain("Not connected");
  expect(vendor.access.size).toBe(0);
});

test("a server that takes each person's own token is connected from their accounts", async () => {
  const upstream = await startUpstream({
    accepts: ({ headers }) => headers.authorization === "Bearer my-own-token",
  });
  atEnd(() => upstream.stop());
  await page.goto("/servers/_new");
  await fill(page, { Name: "notes", URL: upstream.url });
  await page.getByLabel("Each person’s own token").check();
  await press(page, "Add server");
  await press(page, "Your accounts");
  await press(row(page, "notes"), "Connect");
  await fill(page, { token: "my-own-token" });
  await press(page, "Connect");

  expect((await rpcClient(patchbay.admin).call("notes__echo", { text: "mine" })).text).toBe("mine");
});

test("a tool is renamed, re-described, reviewed and hidden", async () => {
  const server = await addServer(patchbay, { name: "curated" });
  const listed = async () => (await rpcClient(patchbay.admin).request("tools/list")).result.tools;
  await page.goto("/servers/curated");
  await press(page, "Edit curated__get_issue");
  await fill(page, { Name: "read", Description: "Ours" });
  await press(page, "Save");
  await press(page, "Edit curated__close_issue");
  await page.getByLabel("Hidden").check();
  await press(page, "Save");
  expect(await listed()).toContainEqual(
    expect.objectContaining({ name: "curated__read", description: "Ours" }),
  );
  expect(await listed()).not.toContainEqual(expect.objectContaining({ name: "curated__close_issue" }));

  server.tools = trackerTools().map((tool) => ({
    ...tool,
    description: "Changed",
    annotations: { readOnlyHint: true },
  }));
  await press(page, "Sync tools");
  expect(await row(page, "close_issue").innerText()).toContain("Changed");
  expect(await row(page, "create_issue").innerText()).toContain("To review");
  await press(page, "Edit curated__create_issue");
  await page.getByLabel("Read-only").check();
  await press(page, "Save");
  expect(await row(page, "create_issue").getByRole("cell").nth(1).innerText()).toBe("read");

  server.tools = [];
  await press(page, "Sync tools");
  expect(await mainText(page)).toMatch(/The last sync failed.*curated__read/s);
  await press(page, "Sync, even to no tools");
  expect(await page.getByRole("status").innerText()).toBe("Synced 0 tools.");
});

test("trying a tool sends typed arguments by the gateway's road", async () => {
  const server = await addServer(patchbay, { name: "tried" });
  await page.goto("/servers/tried");
  await press(page, "Try tried__search_issues");
  await fill(page, { "query (required)": "42", limit: "9007199254740993", labels: "[bug" });
  await field(page, "state").selectOption("open");
  await press(page, "Call tool");
  expect(await errorOf(page, "labels")).toBe("Must be valid JSON");

  await fill(page, { labels: '["bug"]' });
  await press(page, "Call tool");

  expect(await mainText(page)).toMatch(/Success in.*search_issues \{"query":"42"/s);
  expect(await violations(page)).toEqual([]);
  expect(server.received("tools/call").map(({ body }) => body)).toEqual([
    expect.stringContaining('{"query":"42","limit":9007199254740993,"state":"open","labels":["bug"]}'),
  ]);
  expect(await auditedCalls(patchbay.admin, { server: "tried" })).toMatchObject([
    { client: "Console", outcome: "success" },
  ]);
});

test("statistics lead to the feed, whose filters are in the URL, and the feed to a call", async () => {
  await addServer(patchbay, { name: "busy" });
  const client = rpcClient(patchbay.admin);
  await client.call("busy__close_issue", { id: 7 });
  for (let call = 0; call < 51; call++) await client.call("busy__get_issue", {});
  await addServer(patchbay, { name: "busy-v2" });
  await client.call("busy-v2__get_issue", {});
  await auditedCalls(patchbay.admin, { server: "busy" }, 53);
  const rows = () => page.locator("tbody tr").count();

  await page.goto("/admin/mcp/servers/stats");
  await press(page, "7 days");
  const figures = page.locator("section", { hasText: "busy", hasNotText: "busy-v2" });
  expect(await figures.innerText()).toMatch(/Calls\s+52\s+Errors\s+1\s.*98%/s);
  await press(figures, "busy");
  expect(await rows()).toBe(50);
  await press(page, "Next page");
  expect(await rows()).toBe(2);

  await field(page, "Outcome").selectOption("error");
  await press(page, "Filter");
  expect(page.url()).toMatch(/server=busy.*outcome=error&from=\d/);
  expect(await rows()).toBe(1);
  await press(page, "close_issue");
  expect(await mainText(page)).toMatch(/The issue is locked.*"id": 7/s);

  await page.goto("/admin/audit?from=2027-02-02&to=2027-02-01");
  expect(await errorOf(page, "To")).toContain("Must not be before");
  await page.goto("/admin/audit?source=admin_events");
  expect(await page.locator("tbody tr").first().innerText()).toMatch(/server.registered\s+busy/);
});
