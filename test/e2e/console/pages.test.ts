import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { serve } from "../../support/http/serve.ts";
import { auditedCalls } from "../../support/make.ts";
import { atEnd } from "../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import {
  adminWindow,
  DESKTOP,
  fill,
  inspect,
  mainText,
  openWindow,
  PHONE,
  press,
  signInByCode,
} from "./browser.ts";
import { addServer, furnish } from "./team.ts";

const TOUR_MS = 400_000;

let patchbay: Patchbay;
let page: Page;

beforeAll(async () => {
  patchbay = await startPatchbay();
  page = await adminWindow(patchbay, { viewport: DESKTOP });
});

const navigation = (window: Page) =>
  window.locator("#navigation div a").evaluateAll((links) => links.map((link) => link.getAttribute("href")));

test("every page of a new deployment is accessible and fits a phone", { timeout: TOUR_MS }, async () => {
  expect(await mainText(page)).toContain("0 of 4 done");
  for (const path of await navigation(page)) await inspect(page, path, "empty");
  await page.goto("/");
  expect(await mainText(page)).toContain("No calls yet");

  const stranger = await openWindow(patchbay);
  for (const path of ["/sign-in", "/sign-in/key"]) await inspect(stranger, path, "empty");
});

test("every page of a workspace in use is accessible and fits a phone", { timeout: TOUR_MS }, async () => {
  const { group, person, failedCall } = await furnish(patchbay);
  const inner = [
    ...["/servers/_new", "/servers/tracker", "/servers/calendar", "/servers/tracker/edit"],
    ...["/servers/tracker/tools/tracker__get_issue", "/tools/tracker__search_issues"],
    ...["/people/_new", `/people/${person.id}`, "/groups/_new", `/groups/${group.id}`, "/keys/_new"],
    ...["/credentials/_new", "/credentials/tracker-token", `/admin/mcp/calls/${failedCall.id}`],
    ...["/connect/default/calendar", "/sign-in/workspace"],
  ];
  for (const path of [...(await navigation(page)), ...inner]) await inspect(page, path, "used");
  for (const path of ["/servers/missing", "/missing"]) await inspect(page, path, "used", 404);

  await page.goto("/");
  expect(await mainText(page)).not.toContain("Get started");
  expect(await page.getByRole("img", { name: /^Calls: highest at .* with \d$/ }).count()).toBe(1);
});

test("a member gets their own pages and is refused the rest", async () => {
  await addServer(patchbay, { name: "wiki" });
  await ok(patchbay.admin.post("/api/users", { email: "member@example.com", grants: ["wiki@get_issue"] }));
  const member = await openWindow(patchbay);
  await member.goto("/");
  await signInByCode(patchbay, member, "member@example.com");

  expect(new URL(member.url()).pathname).toBe("/connect");
  expect(await navigation(member)).toEqual(
    expect.arrayContaining(["/tools", "/connect", "/accounts", "/keys"]),
  );
  expect(await navigation(member)).not.toContain("/servers");
  await member.goto("/tools?server=wiki");
  expect(await member.getByRole("table").getByRole("link").allInnerTexts()).toEqual(["wiki__get_issue"]);
  expect((await member.goto("/tools/wiki__create_issue")).status()).toBe(404);
  for (const path of ["/servers", "/people", "/credentials", "/admin/audit", "/workspaces", "/settings"])
    expect((await member.goto(path)).status(), path).toBe(403);
});

test("the keyboard skips the navigation, and a phone opens it from a menu", async () => {
  await page.goto("/groups");
  for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
  expect(await page.locator(":focus").innerText()).toBe("New group");
  const { y, height } = await page.getByRole("button", { name: "Sign out" }).boundingBox();
  expect(y + height).toBeLessThan(DESKTOP.height);

  await page.setViewportSize(PHONE);
  expect(await page.getByRole("navigation", { name: "Main" }).isVisible()).toBe(false);
  await page.getByRole("button", { name: "Menu" }).click();
  await press(page, "Keys");
  expect(await page.title()).toBe("Keys · Patchbay");
  await page.setViewportSize(DESKTOP);
});

test("what an upstream says stays text on every page that shows it", async () => {
  const hostile = `"'></textarea></title></code><img id="planted" src="/x"><script>document.body.id="planted"</script>`;
  const properties = { [hostile]: { type: "string", description: hostile }, pick: { enum: [hostile] } };
  const run = () => ({ isError: true, content: [{ type: "text", text: hostile }] });
  const tools = [{ name: hostile, description: hostile, inputSchema: { type: "object", properties }, run }];
  const { registered } = await addServer(patchbay, { name: "hostile", description: hostile }, { tools });
  const tool = registered.tools[0].published_name;
  const staysText = async () => {
    expect(await page.getByRole("main").textContent(), page.url()).toContain(hostile);
    expect(await page.locator("#planted").count(), page.url()).toBe(0);
  };

  await page.goto(`/tools/${tool}`);
  await fill(page, { [hostile]: hostile });
  await press(page, "Call tool");
  await staysText();
  const [call] = await auditedCalls(patchbay.admin, { server: "hostile" });
  for (const path of [
    ...["/", "/servers", "/servers/hostile", `/servers/hostile/tools/${tool}`, "/tools", "/keys/_new"],
    ...["/admin/mcp/calls", `/admin/mcp/calls/${call.id}`, "/admin/mcp/servers/stats", "/admin/audit"],
  ]) {
    const response = await page.goto(path);
    expect(response.headers()["content-security-policy"]).toContain("default-src 'none'; script-src 'self';");
    await staysText();
  }
});

test("a form on another origin is refused, although the browser sends the session with it", async () => {
  const form = `<form method="post" action="${patchbay.url}/workspaces"><button name="name" value="forged">Go</button></form>`;
  const other = await serve(() => new Response(form, { headers: { "content-type": "text/html" } }));
  atEnd(() => other.stop());

  await page.goto(other.url);
  const [answer] = await Promise.all([page.waitForResponse("**/workspaces"), press(page, "Go")]);

  expect(await answer.request().headerValue("cookie")).toContain("patchbay_session");
  expect(answer.status()).toBe(403);
  expect(await mainText(page)).toContain("This form was sent from another site");
  expect((await patchbay.admin.get("/api/workspaces")).text).not.toContain("forged");
});
