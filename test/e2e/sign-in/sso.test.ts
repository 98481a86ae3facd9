import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { beforeAll, expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { newUser } from "../../support/make.ts";
import { mainText, openWindow, press } from "../console/browser.ts";
import { atEnd } from "../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import { challengedClient } from "./sdk-client.ts";

let patchbay: Patchbay;
/** Whoever signs in at the provider next. */
let account: { sub: string } & Record<string, unknown>;

beforeAll(async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  atEnd(() => server.close());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const settings = { OIDC_ISSUER: issuer, OIDC_CLIENT_ID: "patchbay", OIDC_CLIENT_SECRET: "shared secret" };
  patchbay = await startPatchbay({
    settings: {
      ...settings,
      OIDC_NAME: "Example",
      OIDC_SCOPES: "teams",
      OIDC_GROUPS_CLAIM: "teams",
      OIDC_ONLY: "true",
    },
  });
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: "patchbay",
        client_secret: "shared secret",
        redirect_uris: [`${patchbay.url}/sign-in/sso/callback`],
      },
    ],
    claims: { email: ["email", "email_verified"], teams: ["teams"] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_context, accountId) => ({ accountId, claims: () => account }),
  });
  const handle = provider.callback();
  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return handle(request, response);
    const grant = new provider.Grant({ accountId: account.sub, clientId: "patchbay" });
    grant.addOIDCScope("openid email teams");
    const result = { login: { accountId: account.sub }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
});

async function signIn(claims: object, start = "/sign-in?next=/sign-in/workspace") {
  account = { sub: crypto.randomUUID(), email_verified: true, ...claims };
  const page = await openWindow(patchbay);
  await page.goto(start);
  expect(await mainText(page)).not.toContain("Email address");
  await press(page, "Continue with Example");
  return page;
}

test("single sign-on is the login step of a client's flow", async () => {
  const { email } = await newUser(patchbay.admin);
  const desk = await challengedClient(`${patchbay.url}/mcp/default`, "2025-11-25");

  const page = await signIn({ email: email.toUpperCase() }, desk.link);
  await page.getByRole("button", { name: "Approve" }).click();

  expect(await (await desk.finish()).ping()).toEqual({});
});

test("groups follow the claim, and those that an admin gave stay", async () => {
  for (const name of ["Design", "Finance", "Support"]) await ok(patchbay.admin.post("/api/groups", { name }));
  const person = await newUser(patchbay.admin, { groups: ["Support"] });
  const groups = async () => (await ok(person.get("/api/users/me"))).groups;

  await signIn({ email: person.email, teams: ["Design", "Finance", "Unheard of"] });
  expect(await groups()).toEqual(["Design", "Finance", "Support"]);

  await signIn({ email: person.email, teams: "Finance" });
  expect(await groups()).toEqual(["Finance", "Support"]);
});

test("an address that is unverified, or was never invited, gets no session", async () => {
  const { email } = await newUser(patchbay.admin);

  for (const [claims, reason] of [
    [{ email, email_verified: false }, "verified email address"],
    [{ email: "stranger@example.com" }, "Ask an admin to invite you"],
  ]) {
    const page = await signIn(claims);
    expect(await mainText(page)).toContain(reason);
    expect((await page.context().cookies()).map(({ name }) => name)).not.toContain("patchbay_session");
  }
});

test("an answer that this browser did not ask for is refused", async () => {
  const asked = await patchbay.fetch("/sign-in/sso");
  const cookie = asked.headers.getSetCookie()[0].split(";")[0];
  const answer = "/sign-in/sso/callback?code=any&state=other";

  expect(await (await patchbay.fetch(answer)).text()).toContain("began in another browser");
  expect(await (await patchbay.fetch(answer, { headers: { cookie } })).text()).toContain(
    "Single sign-on failed",
  );
});
