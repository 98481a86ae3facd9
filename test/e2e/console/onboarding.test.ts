import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { serve } from "../../support/http/serve.ts";
import { auditedCalls } from "../../support/make.ts";
import { atEnd } from "../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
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

let patchbay: Patchbay;

beforeAll(async () => {
  patchbay = await startPatchbay({ isolates: 2 });
  // Each isolate has a port of its own here, where a deployment has one address.
  await patchbay.restart({ settings: { PUBLIC_URL: patchbay.url } });
});

/** The official client as a desktop app runs it: it opens the browser, and listens on loopback for the answer. */
async function signInFromApp(name: string, url: string, browser: Page, signIn = async () => {}) {
  const callback = await serve(() => new Response("You can close this window."));
  atEnd(() => callback.stop());
  const redirectUrl = `${callback.url}/callback`;
  const kept = new Map();
  let connected = false;
  const keep = (name: string) => (value: unknown) => void kept.set(name, value);
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.get("client"),
    saveClientInformation: keep("client"),
    tokens: () => kept.get("tokens"),
    saveTokens: keep("tokens"),
    codeVerifier: () => kept.get("verifier"),
    saveCodeVerifier: keep("verifier"),
    invalidateCredentials: () => void kept.delete("tokens"),
    // A client whose stream is cut asks to sign in again, which must not take the window from the test.
    redirectToAuthorization: (page: URL) => (connected ? undefined : browser.goto(page.href)),
  };
  const transport = () =>
    new StreamableHTTPClientTransport(new URL(url), { authProvider, fetch: patchbay.fetch });
  const newClient = () => new Client({ name, version: "1.0.0" });

  const unauthorized = transport();
  await expect(newClient().connect(unauthorized)).rejects.toThrow(UnauthorizedError);
  await signIn();
  expect(await mainText(browser)).toContain(`Connect ${name}?`);
  expect(await violations(browser)).toEqual([]);
  await press(browser, "Approve");
  await browser.waitForURL(`${redirectUrl}?*`);
  await unauthorized.finishAuth(new URL(browser.url()).searchParams.get("code"));

  const client = newClient();
  await client.connect(transport());
  connected = true;
  atEnd(() => client.close());
  return client;
}

test("an invited colleague signs in from a client, uses their own account, is named in the audit, and is removed", {
  timeout: 180_000,
}, async () => {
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
  await admin.getByRole("checkbox", { name: "The whole server" }).check();
  await press(admin, "Send invitation");
  const mailedUrl = () =>
    patchbay.logs
      .join("\n")
      .split(`Mail to ${COLLEAGUE}`)[1]
      ?.match(/http\S+\/mcp\b/)?.[0];
  await expect.poll(mailedUrl).toBe(`${patchbay.url}/mcp`);

  // The colleague gives their client that bare address, and it opens the browser.
  const browser = await openWindow(patchbay);
  const client = await signInFromApp("Desktop app", mailedUrl(), browser, () =>
    signInByCode(patchbay, browser, COLLEAGUE),
  );

  // They connect their own account, and its tools are theirs to call.
  await browser.goto("/accounts");
  await press(row(browser, "calendar"), "Connect");
  await press(browser, "Allow");
  expect(await mainText(browser)).toContain("calendar is connected");
  const whoami = () => client.callTool({ name: "calendar__whoami", arguments: {} });
  expect(await whoami()).toMatchObject({ content: [{ text: "Signed in" }] });
  const bearer = vendor.calls()[0].headers.authorization.replace("Bearer ", "");
  expect(vendor.access.get(bearer)).toBe("the colleague's");

  await auditedCalls(patchbay.admin, { server: "calendar" });
  await press(admin, "Calls");
  expect(await row(admin, "whoami").innerText()).toMatch(/colleague@example\.com.*success/s);

  await press(admin, "People");
  await press(admin, COLLEAGUE);
  await confirm(admin, "Remove");
  await expect(whoami()).rejects.toThrow(UnauthorizedError);
  expect(vendor.calls()).toHaveLength(1);
  await browser.goto("/tools");
  expect(await browser.title()).toBe("Sign in · Patchbay");
});

test("someone sees the clients that are signed in as them, and disconnects one", async () => {
  const browser = await adminWindow(patchbay);
  const client = await signInFromApp("Old laptop", `${patchbay.url}/mcp`, browser);
  await client.listTools();
  await browser.goto("/connect");
  expect(await violations(browser)).toEqual([]);

  await confirm(row(browser, "Old laptop"), "Disconnect");

  expect(await mainText(browser)).toContain("No client is connected");
  await expect(client.listTools()).rejects.toThrow(UnauthorizedError);
});
