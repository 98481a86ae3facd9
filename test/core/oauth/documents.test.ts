import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, test } from "vitest";
import { oauthClient, REDIRECT } from "../../support/clients/oauth.ts";
import { ORIGIN } from "../../support/clients/rest.ts";
import { visitorOn } from "../../support/clients/visitor.ts";
import { serve } from "../../support/http/serve.ts";
import { gateway, pingStatus, query, signedInPerson } from "../../support/people.ts";
import { useSettings } from "../../support/setup.ts";

/** A client whose id is the URL of its metadata. */
async function published(fields: object = {}) {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const site = { status: 200 };
  const server = await serve(async (_request, { url }) => {
    if (url.pathname === "/keys") return Response.json({ keys: [await exportJWK(publicKey)] });
    const document = {
      client_id: id,
      client_name: "Published",
      redirect_uris: [REDIRECT],
      jwks_uri: `${server.url}/keys`,
    };
    return Response.json({ ...document, ...fields }, site);
  });
  const id = `${server.url}/client.json`;
  useSettings({ ALLOWED_CLIENT_ORIGINS: server.url });
  const assertion = async (claims: object = {}, key = privateKey) => ({
    client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
    client_assertion: await new SignJWT({
      iss: id,
      sub: id,
      aud: `${ORIGIN}/oauth/token`,
      jti: crypto.randomUUID(),
      ...claims,
    })
      .setProtectedHeader({ alg: "ES256" })
      .setExpirationTime("5m")
      .sign(key),
  });
  return { ...(await oauthClient(gateway, { client_id: id })), server, site, assertion };
}

test("a client that prefers a signed assertion and also lists none may use either", async () => {
  const { browser } = await signedInPerson();
  const client = await published({
    token_endpoint_auth_method: "private_key_jwt",
    token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
  });

  const token = await client.connect(browser, { resource: `${ORIGIN}/mcp` });

  expect(await pingStatus(token)).toBe(200);
  expect(
    (await client.refresh(token.refreshToken, { ...(await client.assertion()), client_id: "" })).status,
  ).toBe(200);
  expect((await browser.get(client.link())).text).toContain(new URL(client.id).host);
});

test("an assertion must be signed by the client's key, meant for Patchbay, and new", async () => {
  const { browser } = await signedInPerson();
  const client = await published({ token_endpoint_auth_method: "private_key_jwt" });
  const code = await client.code(browser);
  const forged = await client.assertion({}, (await generateKeyPair("ES256")).privateKey);
  const good = await client.assertion();

  for (const wrong of [{}, forged, await client.assertion({ aud: "https://elsewhere.example" })])
    expect((await client.exchange(code, wrong)).body.error).toBe("invalid_client");
  const { body } = await client.exchange(code, good);

  expect((await client.refresh(body.refresh_token, good)).body.error_description).toContain("used before");
});

test("a document on a private address is not fetched unless its origin is allowed", async () => {
  const client = await published();
  useSettings({ ALLOWED_CLIENT_ORIGINS: "" });

  for (const client_id of [client.id, client.id.replace("http:", "https:")])
    expect((await visitorOn(gateway).get(client.link({ client_id }))).text).toContain("public https address");
  expect(client.server.requests).toEqual([]);
});

test.for([
  [{ client_id: "https://elsewhere.example/client.json" }, "as its client_id"],
  [{ client_name: "x".repeat(20_000) }, "over 16 KB"],
  [{ redirect_uris: [] }, "redirect_uris"],
  [{ token_endpoint_auth_method: "client_secret_basic" }, "token_endpoint_auth_method"],
])("a faulty document is refused with the reason (%#)", async ([fields, reason]) => {
  const client = await published(fields);

  expect((await visitorOn(gateway).get(client.link())).text).toContain(reason);
});

test("an outage at the publisher signs nobody out, but withdrawing the document stops refreshes", async () => {
  const { browser } = await signedInPerson();
  const client = await published();
  const token = await client.connect(browser);
  await query("update oauth_clients set seen_at = 0 where id = ?", client.id);

  client.site.status = 503;
  const { status, body } = await client.refresh(token.refreshToken);
  expect(status).toBe(200);

  client.site.status = 404;
  expect((await client.refresh(body.refresh_token)).body.error).toBe("invalid_client");
});
