import { expect, test } from "vitest";
import { visitorOn } from "../../support/clients/visitor.ts";
import { serve } from "../../support/http/serve.ts";
import { gateway } from "../../support/people.ts";
import { useSettings } from "../../support/setup.ts";

const METADATA = "/.well-known/openid-configuration";

/** A provider that knows no client. `path` follows its issuer in the setting. */
async function useProvider(path = "", headers = {}) {
  const { url: issuer } = await serve((_request, { url }) => {
    if (url.pathname === "/token")
      return Response.json({ error: "invalid_client" }, { status: 401, headers });
    if (url.pathname !== METADATA) return new Response("Not found", { status: 404 });
    return Response.json({
      issuer,
      authorization_endpoint: `${issuer}/auth`,
      token_endpoint: `${issuer}/token`,
    });
  });
  useSettings({ OIDC_ISSUER: issuer + path, OIDC_CLIENT_ID: "patchbay", OIDC_CLIENT_SECRET: "mistyped" });
}

test("the address of the metadata in place of the issuer is blamed on OIDC_ISSUER", async () => {
  await useProvider(METADATA);

  expect((await visitorOn(gateway).get("/sign-in/sso")).text).toContain("check that OIDC_ISSUER");
});

test.each([{}, { "www-authenticate": 'Basic realm="provider"' }])(
  "a wrong client secret is blamed on the setting, and not on the person (%j)",
  async (headers) => {
    await useProvider("", headers);
    const browser = visitorOn(gateway);
    const state = (await browser.get("/sign-in/sso")).leavesFor.searchParams.get("state");

    const page = await browser.get(`/sign-in/sso/callback?code=any&state=${state}`);

    expect(page).toMatchObject({ status: 503, text: expect.stringContaining("OIDC_CLIENT_SECRET") });
  },
);
