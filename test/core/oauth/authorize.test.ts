import { expect, test } from "vitest";
import { decide, oauthClient, REDIRECT, register } from "../../support/clients/oauth.ts";
import { ORIGIN } from "../../support/clients/rest.ts";
import { visitorOn } from "../../support/clients/visitor.ts";
import { gateway, pingStatus, signedInPerson } from "../../support/people.ts";
import { newUser, newWorkspace } from "../../support/setup.ts";

const CURSOR = "cursor://anysphere.cursor-mcp/oauth/callback";
const WEB = "https://app.example.com/callback";

test("the answer carries the state and the issuer, whether it is yes or no", async () => {
  const { browser } = await signedInPerson();
  const { link } = await oauthClient(gateway);
  const answer = async (decision) =>
    Object.fromEntries((await decide(browser, link(), { decision })).searchParams);

  expect(await answer("approve")).toEqual({ code: expect.any(String), state: "a b&c", iss: ORIGIN });
  expect(await answer("deny")).toEqual({ error: "access_denied", state: "a b&c", iss: ORIGIN });
});

test("the consent page shows the client's name as text, and where the answer goes", async () => {
  const { browser } = await signedInPerson();
  const { link } = await oauthClient(gateway, { client_name: "<b>Bold</b>", redirect_uris: [WEB] });

  const { text } = await browser.get(link({ redirect_uri: WEB }));

  for (const shown of ["&lt;b&gt;Bold", "app.example.com", "Unverified"]) expect(text).toContain(shown);
});

test("only a loopback address may differ from the registered one, and only in its port", async () => {
  const { browser } = await signedInPerson();
  const { link } = await oauthClient(gateway, { redirect_uris: [CURSOR, WEB, "http://localhost/callback"] });

  for (const redirect_uri of [CURSOR, WEB, "http://localhost:53124/callback"])
    expect((await decide(browser, link({ redirect_uri }))).href).toContain(`${redirect_uri}?code=`);
  for (const redirect_uri of [
    `${CURSOR}/x`,
    "https://app.example.com:8443/callback",
    "http://localhost:1/other",
  ])
    expect(await browser.get(link({ redirect_uri }))).toMatchObject({ status: 400, leavesFor: undefined });
});

test.for([
  "javascript:alert(1)",
  " JavaScript:alert(1)",
  "data:text/html,x",
  "file:///x",
  "http://example.com/",
  `${WEB}#x`,
  "/x",
])("%s cannot be registered", async (uri) => {
  expect(await register(gateway, { redirect_uris: [uri] })).toMatchObject({
    status: 400,
    body: { error: "invalid_redirect_uri" },
  });
});

test.for([
  [{ code_challenge: "" }, "invalid_request"],
  [{ code_challenge_method: "plain" }, "invalid_request"],
  [{ response_type: "token" }, "unsupported_response_type"],
  [{ resource: "https://elsewhere.example/mcp" }, "invalid_target"],
  [{ resource: `${ORIGIN}/api/users` }, "invalid_target"],
])("%o is refused as %s, and a web client is not redirected to unasked", async ([query, error]) => {
  const { link } = await oauthClient(gateway, { redirect_uris: [REDIRECT, WEB] });
  const browser = visitorOn(gateway);

  expect(Object.fromEntries((await browser.get(link(query))).leavesFor.searchParams)).toMatchObject({
    error,
    iss: ORIGIN,
  });
  const page = await browser.get(link({ ...query, redirect_uri: WEB }));
  expect(page).toMatchObject({
    status: 400,
    leavesFor: undefined,
    text: expect.stringContaining(`error=${error}`),
  });
});

test("an unknown client is told how to recover, and is sent nowhere", async () => {
  const { link } = await oauthClient(gateway, { client_id: "forgotten" });

  const page = await visitorOn(gateway).get(link());

  expect(page).toMatchObject({
    status: 400,
    leavesFor: undefined,
    text: expect.stringContaining("add it again"),
  });
});

test("another site cannot approve", async () => {
  const { browser } = await signedInPerson();
  const { link } = await oauthClient(gateway);
  const cookie = `patchbay_session=${browser.cookies.get("patchbay_session")}`;

  const forged = visitorOn(gateway, { cookie, origin: "https://elsewhere.example" });

  expect((await forged.post(link(), { decision: "approve" })).status).toBe(403);
});

test("the resource picks the workspace, and otherwise the person does", async () => {
  const { team, person, browser } = await signedInPerson();
  const [second, foreign] = await Promise.all([newWorkspace(), newWorkspace()]);
  const twin = await newUser(second, { email: person.email });
  const client = await oauthClient(gateway);
  const path = `/mcp/${second.name}`;

  expect(await pingStatus(await client.connect(browser, { resource: ORIGIN + path }), path)).toBe(200);
  expect((await browser.get(client.link())).text).toContain(`<option value="${team.name}"`);
  await client.connect(browser, {}, { workspace: second.name });

  expect((await twin.get("/api/oauth/clients")).body.clients).toMatchObject([
    { audience: path },
    { audience: "/mcp" },
  ]);
  expect((await browser.get(client.link({ resource: `${ORIGIN}/mcp/${foreign.name}` }))).status).toBe(403);
  expect((await browser.post(client.link(), { decision: "approve", workspace: foreign.name })).status).toBe(
    403,
  );
});

test("registrations are bounded in size, and in number from one network", async () => {
  const from = (host: number) => ({ "cf-connecting-ip": `2001:db8::${host}` });
  const metadata = { redirect_uris: [WEB] };

  const answers = await Promise.all(
    Array.from({ length: 62 }, (_, host) => register(gateway, metadata, from(host))),
  );

  expect(answers.filter(({ status }) => status === 429)).toHaveLength(2);
  expect((await register(gateway, { ...metadata, client_name: "x".repeat(20_000) })).status).toBe(413);
});
