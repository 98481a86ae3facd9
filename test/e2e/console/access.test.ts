import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { actorOn, ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import { adminWindow, confirm, errorOf, fill, mainText, press, row, violations } from "./browser.ts";
import { addServer } from "./team.ts";

let patchbay: Patchbay;
let page: Page;

beforeAll(async () => {
  patchbay = await startPatchbay();
  await addServer(patchbay, { name: "tracker" });
  page = await adminWindow(patchbay);
});

const box = (name: string) => page.getByRole("checkbox", { name });
const tracker = () => page.locator("summary", { hasText: "tracker" });

async function copied(label: string) {
  await page.getByRole("button", { name: `Copy ${label}` }).click();
  await page
    .getByRole("button", { name: `Copy ${label}` })
    .getByText("Copied")
    .waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

test("the grant editor counts tools as they are ticked, and saves the shortest grant", async () => {
  const { id } = await ok(patchbay.admin.post("/api/users", { email: "granted@example.com" }));
  async function change(click: string[], count: string) {
    await page.goto(`/people/${id}`);
    if (!(await box("The whole server").isVisible())) await tracker().click();
    for (const name of click) await box(name).click();
    expect(await tracker().innerText()).toContain(count);
    await press(page, "Save");
    return (await ok(patchbay.admin.get(`/api/users/${id}`))).grants;
  }

  expect(await change(["get_issue"], "1 / 4")).toEqual(["tracker@get_issue"]);
  expect(await change(["search_issues", "create_issue"], "3 / 4")).toEqual(["tracker@read+create_issue"]);
  expect(await change(["close_issue"], "4 / 4")).toEqual(["tracker"]);
  expect(await change(["All write tools"], "2 / 4")).toEqual(["tracker@read"]);
  expect(await change(["All read tools"], "0 / 4")).toEqual([]);
});

test("saving a name leaves grants as they were written, and one on a disabled server stays until it is unticked", async () => {
  await addServer(patchbay, { name: "paused" });
  const grants = ["paused", "tracker@search_issues+get_issue"];
  const { id } = await ok(patchbay.admin.post("/api/users", { email: "renamed@example.com", grants }));
  await ok(patchbay.admin.patch("/api/servers/paused", { enabled: false }));
  await page.goto(`/people/${id}`);
  await fill(page, { Name: "Night shift" });
  await press(page, "Save");

  expect(await ok(patchbay.admin.get(`/api/users/${id}`))).toMatchObject({ name: "Night shift", grants });

  async function untick(name: string) {
    await page.goto(`/people/${id}`);
    await box(name).uncheck();
    await press(page, "Save");
    return (await ok(patchbay.admin.get(`/api/users/${id}`))).grants;
  }
  expect(await untick("get_issue")).toEqual(["tracker@search_issues", "paused"]);
  expect(await untick("paused")).toEqual(["tracker@search_issues"]);
});

test("a shadowed grant is shown as such, and stays beside a new one until it is unticked", async () => {
  const { id } = await ok(
    patchbay.admin.post("/api/users", { email: "coder@example.com", grants: ["github@read"] }),
  );
  await addServer(patchbay, { name: "github" });
  async function saved() {
    await press(page, "Save");
    await page.goto(`/people/${id}`);
    return (await ok(patchbay.admin.get(`/api/users/${id}`))).grants;
  }
  await page.goto(`/people/${id}`);
  expect(await mainText(page)).toContain("It gives no tool while another server has this name");

  await page.locator("summary", { hasText: "github" }).click();
  await box("The whole server").check();
  expect(await saved()).toEqual(["github", "shadowed:github@read"]);
  await box("shadowed:github@read").uncheck();
  expect(await saved()).toEqual(["github"]);
  await ok(patchbay.admin.delete("/api/servers/github"));
});

test("a refused invitation keeps what was typed and ticked", async () => {
  await ok(patchbay.admin.post("/api/users", { email: "taken@example.com" }));
  await page.goto("/people/_new");
  await fill(page, { "Email address": "taken@example.com" });
  await tracker().click();
  await box("get_issue").check();
  await press(page, "Send invitation");
  expect(await errorOf(page, "Email address")).toContain("already in this workspace");
  expect(await violations(page)).toEqual([]);

  await fill(page, { "Email address": "free@example.com" });
  await press(page, "Send invitation");
  expect(await row(page, "free@example.com").innerText()).toMatch(/tracker@get_issue.*Invited/s);
});

test("a group is made, filled, emptied and removed", async () => {
  const { id } = await ok(patchbay.admin.post("/api/users", { email: "reader@example.com" }));
  const groups = async () => (await ok(patchbay.admin.get("/api/groups"))).groups;
  await page.goto("/groups");
  await press(page, "New group");
  await fill(page, { Name: "Readers" });
  await tracker().click();
  await box("All read tools").check();
  await press(page, "Create group");
  await page.getByLabel("Add a member").selectOption("reader@example.com");
  await press(page, "Add");
  expect(await groups()).toMatchObject([{ name: "Readers", grants: ["tracker@read"], member_ids: [id] }]);

  await press(page, "Take out");
  expect(await groups()).toMatchObject([{ member_ids: [] }]);
  await page.getByRole("button", { name: "Remove" }).click();
  expect(await violations(page)).toEqual([]);
  await page.keyboard.press("Enter");
  expect(await page.getByRole("dialog").count()).toBe(0);
  expect(await groups()).toHaveLength(1);
  await confirm(page, "Remove");
  expect(await groups()).toEqual([]);
});

test("a key is shown once, with each client's set-up, and works until it is revoked", async () => {
  await page.goto("/keys/_new");
  await fill(page, { Name: "Editor" });
  await page.getByLabel("Call chosen tools").check();
  await tracker().click();
  await box("get_issue").check();
  await press(page, "Create key");
  expect(await violations(page)).toEqual([]);

  const key = await copied("the key");
  const url = `${patchbay.url}/mcp`;
  expect(await copied("the set-up for Claude Code")).toBe(
    `claude mcp add --transport http patchbay ${url} --header 'Authorization: Bearer ${key}'`,
  );
  const setUpOf = async (client: string) => {
    await page.getByText(client, { exact: true }).click();
    return copied(`the set-up for ${client}`);
  };
  const entry = { url: `${url}?tools=search`, headers: { Authorization: `Bearer ${key}` } };
  expect(JSON.parse(await setUpOf("Cursor"))).toEqual({ mcpServers: { patchbay: entry } });
  expect(JSON.parse(await setUpOf("VS Code"))).toEqual({ servers: { patchbay: { type: "http", ...entry } } });
  expect(await setUpOf("claude.ai")).toBe(url);
  const list = () => rpcClient(actorOn(patchbay, key)).request("tools/list");
  expect((await list()).result.tools).toMatchObject([{ name: "tracker__get_issue" }]);

  await page.reload();
  expect(await page.content()).not.toContain(key);
  expect(await row(page, "Editor").count()).toBe(1);
  await confirm(row(page, "Editor"), "Revoke");
  expect((await list()).status).toBe(401);
});

test("a key for monitoring reads and expires as chosen", async () => {
  await page.goto("/keys/_new");
  await fill(page, { Name: "Monitor" });
  await page.getByLabel("Expires", { exact: true }).selectOption("In 7 days");
  await page.getByLabel("Read the REST API").check();
  await press(page, "Create key");
  const monitor = actorOn(patchbay, await copied("the key"));

  expect((await monitor.get("/api/servers")).status).toBe(200);
  expect((await monitor.post("/api/groups", { name: "Nope" })).status).toBe(403);
  await page.reload();
  expect(await row(page, "Monitor").innerText()).toMatch(/REST, read-only.*Expires in 7 days/s);
});

test("the address in the settings is the one that the snippets give, quoted for the shell", async () => {
  await page.goto("/settings");
  await fill(page, { Address: "https://proxy.example.com/" });
  await press(page, "Save");
  expect(await errorOf(page, "Address")).toBe("Must end in /mcp");
  await fill(page, { Address: "https://proxy.example.com/$(id)/mcp" });
  await press(page, "Save");
  await page.goto("/connect");
  expect(await mainText(page)).toContain("patchbay 'https://proxy.example.com/$(id)/mcp'");

  await page.goto("/settings");
  await press(page, "Use the default");
  expect(await page.getByRole("status").innerText()).toContain(`${patchbay.url}/mcp`);
});

test("an instance admin makes a workspace and works in it, with scripts turned off", async () => {
  const plain = await adminWindow(patchbay, { javaScriptEnabled: false });
  await plain.goto("/workspaces");
  await fill(plain, { Name: "research" });
  await press(plain, "Create");
  await press(row(plain, "research"), "Open");
  await press(plain, "Servers");

  expect(await plain.getByRole("navigation", { name: "Main" }).innerText()).toContain("research");
  expect(await mainText(plain)).toContain("No servers yet");
});
