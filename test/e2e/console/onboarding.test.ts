import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, test } from "vitest";
import { serve } from "../../support/http/serve.ts";
import { auditedCalls } from "../../support/make.ts";
import { atEnd } from "../support/cleanup.ts";
import { startPatchbay } from "../support/patchbay.ts";
import {
  adminWindow,
  confirm,
  fill,
  mainText,
  openWindow,
  press,
  row,
  signInByCode,
  violations,
} from "./browser.ts";
import { startOAuthServer } from "./team.ts";

const COLLEAGUE = "colleague@example.com";

/** What a desktop client lends the SDK: storage, a loopback address to come back to, and a way to open the browser. */
function desktopApp(redirectUrl: string, openBrowser: (url: URL) => Promise<unknown>) {
  const kept = new Map();
  const keep = (name: string) => (value: unknown) => void kept.set(name, value);
  return {
    redirectUrl,
    clientMetadata: {
      client_name: "Desktop app",
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => kept.get("client"),
    saveClientInformation: keep("client"),
    tokens: () => kept.get("tokens"),
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.get("verifier"),
    saveCodeVerifier: keep("verifier"),
    redirectToAuthorization: openBrowser,
  };
}

test("an invited colleague signs in from a client, uses their own account, is named in the audit, and is removed", {
  timeout: 180_000,
}, async () => {
  const patchbay = await startPatchbay({ isolates: 2 });
  // Each isolate has a port of its own here, where a deployment has one address.
  await patchbay.restart({ settings: { PUBLIC_URL: patchbay.url } });
  const vendor = await startOAuthServer("the colleague's");

  // The admin adds a server on which everyone uses their own account, and invites the colleague to it.
  const admin = await adminWindow(patchbay);
  await press(admin, "Add a server");
  await fill(admin, { Name: "calendar", URL: vendor.url });
  await press(admin, "Detect");
  await press(admin, "Add server");
  await press(admin, "People");
  await press(admin, "Invite");
  await fill(admin, { "Email address": COLLEAGUE });
  await admin.locator("summary", { hasText: "calendar" }).click();
  await admin.getByLabel("The whole server").check();
  await press(admin, "Send invitation");
  const mailedUrl = () =>
    patchbay.logs
      .join("\n")
      .split(`Mail to ${COLLEAGUE}`)[1]
      ?.match(/http\S+\/mcp\b/)?.[0];
  await expect.poll(mailedUrl).toBe(`${patchbay.url}/mcp`);

  // The colleague gives their client that bare address, and it opens the browser.
  const browser = await openWindow(patchbay);
  const callback = await serve(() => new Response("You can close this window."));
  atEnd(() => callback.stop());
  const authProvider = desktopApp(`${callback.url}/callback`, (url) => browser.goto(url.href));
  const transport = () =>
    new StreamableHTTPClientTransport(new URL(mailedUrl()), { authProvider, fetch: patchbay.fetch });
  const newClient = () => new Client({ name: "desktop-app", version: "1.0.0" });
  const unauthorized = transport();
  await expect(newClient().connect(unauthorized)).rejects.toThrow(UnauthorizedError);
  await signInByCode(patchbay, browser, COLLEAGUE);
  expect(await mainText(browser)).toContain("Connect Desktop app?");
  expect(await violations(browser)).toEqual([]);
  await press(browser, "Approve");
  await unauthorized.finishAuth(new URL(browser.url()).searchParams.get("code"));
  const client = newClient();
  await client.connect(transport());
  atEnd(() => client.close());

  // They connect their own account, and its tools are theirs to call.
  await browser.goto("/accounts");
  await press(row(browser, "calendar"), "Connect");
  await press(browser, "Allow");
  expect(await mainText(browser)).toContain("calendar is connected");
  const whoami = () => client.callTool({ name: "calendar__whoami", arguments: {} });
  expect(await whoami()).toMatchObject({ content: [{ text: "Signed in" }] });
  const bearer = vendor.calls()[0].headers.authorization.replace("Bearer ", "");
  expect(vendor.access.get(bearer)).toBe("the colleague's");
  await press(browser, "Connect a client");
  expect(await row(browser, "Desktop app").count()).toBe(1);

  await auditedCalls(patchbay.admin, { server: "calendar" });
  await press(admin, "Calls");
  expect(await row(admin, "whoami").innerText()).toMatch(/colleague@example\.com.*success/s);

  await press(admin, "People");
  await press(admin, COLLEAGUE);
  await confirm(admin, "Remove");
  await expect(whoami()).rejects.toThrow(/refresh token|Unauthorized/i);
  expect(vendor.calls()).toHaveLength(1);
  await browser.goto("/tools");
  expect(await browser.title()).toBe("Sign in · Patchbay");
});
