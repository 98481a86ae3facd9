import { expect, test } from "vitest";
import { oauthClient } from "../../support/clients/oauth.ts";
import { admin, ORIGIN, ok, restClient } from "../../support/clients/rest.ts";
import { isSignedIn, signInByCode, visitorOn } from "../../support/clients/visitor.ts";
import { gateway, pingStatus, signedInPerson } from "../../support/people.ts";
import { newServer, newUser, newWorkspace, useSettings } from "../../support/setup.ts";

test("the admin key signs in, and its session ends when the key changes", async () => {
  const browser = visitorOn(gateway);
  expect((await browser.post("/sign-in/key", { key: "guess" })).text).toContain("not the admin key");
  await browser.post("/sign-in/key", { key: admin.key });
  expect(await isSignedIn(browser)).toBe(true);

  useSettings({ PATCHBAY_ADMIN_KEY: "another-admin-key-0123456789abcdef0123456789" });

  expect(await isSignedIn(browser)).toBe(false);
});

test("signing out ends the session itself, not just the cookie", async () => {
  const { browser } = await signedInPerson();
  const copy = visitorOn(gateway, { cookie: `patchbay_session=${browser.cookies.get("patchbay_session")}` });
  expect(await isSignedIn(copy)).toBe(true);

  await browser.post("/sign-out");

  expect(await isSignedIn(copy)).toBe(false);
});

test("a session is no key, and a key is no session", async () => {
  const { person, browser } = await signedInPerson();
  await ok(person.get("/api/users/me"));

  expect(await pingStatus(restClient(browser.cookies.get("patchbay_session")))).toBe(401);
  expect(await isSignedIn(visitorOn(gateway, { cookie: `patchbay_session=${person.key}` }))).toBe(false);
});

test.for([
  "https://elsewhere.example/",
  "//elsewhere.example",
  "/\\elsewhere.example",
  "/.//elsewhere.example",
])("signing in does not lead on to %s", async (next) => {
  const page = await visitorOn(gateway).post(`/sign-in/key?${new URLSearchParams({ next })}`, {
    key: admin.key,
  });

  expect(page.leavesFor).toBeUndefined();
  expect(page.url.origin).toBe(ORIGIN);
});

test("another site cannot sign a browser in", async () => {
  const browser = visitorOn(gateway, { origin: "https://elsewhere.example" });

  expect((await browser.post("/sign-in/key", { key: admin.key })).status).toBe(403);
  expect(browser.cookies.size).toBe(0);
});

test("someone in two workspaces chooses between those two", async () => {
  const { person, mailbox } = await signedInPerson();
  const [second, foreign] = await Promise.all([newWorkspace(), newWorkspace()]);
  await newUser(second, { email: person.email });
  const browser = visitorOn(gateway);

  const page = await signInByCode(browser, person.email, mailbox.nextCode, "/health");
  await browser.post(page.url, { workspace: second.name });

  expect(page.text).toContain("Choose a workspace");
  expect((await browser.get(page.url)).text).toContain(`<option value="${second.name}" selected`);
  expect((await browser.post(page.url, { workspace: foreign.name })).status).toBe(403);
});

test("a link to connect an account in another of one's workspaces offers the switch, and leads on", async () => {
  const { person, browser } = await signedInPerson();
  const [second, foreign] = await Promise.all([newWorkspace(), newWorkspace()]);
  const { name } = await newServer(second, {}, { personal: "token" });
  await newUser(second, { email: person.email, grants: [name] });

  const offer = await browser.get(`/connect/${second.name}/${name}`);
  expect(offer.text).toContain(`<option value="${second.name}" selected`);
  expect((await browser.post(offer.url, { workspace: second.name })).text).toContain(`Connect ${name}`);
  expect((await browser.get(`/connect/${foreign.name}/${name}`)).status).toBe(404);
});

test("an admin who types someone else's address into their own row gains nothing, and is signed out", async () => {
  const { person, browser } = await signedInPerson({ role: "admin" });
  const client = await oauthClient(gateway);
  const token = await client.connect(browser);
  const other = await newWorkspace();
  const { email } = await newUser(other, { role: "owner" });

  await ok(person.patch(`/api/users/${person.id}`, { email }));

  expect((await browser.post("/sign-in/workspace", { workspace: other.name })).url.pathname).toBe("/sign-in");
  expect((await browser.get(client.link({ resource: `${ORIGIN}/mcp/${other.name}` }))).url.pathname).toBe(
    "/sign-in",
  );
  expect(await pingStatus(person, `/mcp/${other.name}`)).toBe(404);
  expect(await pingStatus(token)).toBe(401);
});
