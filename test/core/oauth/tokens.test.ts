import { expect, test } from "vitest";
import { digest } from "../../../core/ids.ts";
import { oauthClient } from "../../support/clients/oauth.ts";
import { ORIGIN, ok, restClient } from "../../support/clients/rest.ts";
import { gateway, pingStatus, query, signedInPerson } from "../../support/people.ts";
import { newUser, runCron } from "../../support/setup.ts";

async function connected(fields?: object) {
  const given = await signedInPerson(fields);
  const client = await oauthClient(gateway);
  return { ...given, client, token: await client.connect(given.browser) };
}

const age = (secret: string, column: string, ms: number) =>
  query(`update oauth_tokens set ${column} = ${column} - ? where digest = ?`, ms, digest(secret));

test("even an admin's token is good for MCP at its audience only", async () => {
  const { client, browser, token } = await connected({ role: "admin" });
  const proxy = await client.connect(browser, { resource: `${ORIGIN}/mcp-proxy/patchbay/?tools=search` });

  expect(await pingStatus(token, "/mcp/?tools=search")).toBe(200);
  expect((await token.get("/api/users")).status).toBe(401);
  expect(await pingStatus(proxy, "/mcp-proxy/patchbay")).toBe(200);
  expect(await pingStatus(proxy)).toBe(401);
  expect((await client.refresh(proxy.refreshToken, { resource: `${ORIGIN}/mcp` })).body.error).toBe(
    "invalid_target",
  );
  expect(await pingStatus(restClient(token.refreshToken))).toBe(401);
});

test("a code needs its verifier, redirect and client, and a second use ends what the first got", async () => {
  const { client, browser } = await connected();
  const code = await client.code(browser);
  const other = await oauthClient(gateway);

  for (const wrong of [
    { code_verifier: "x".repeat(43) },
    { redirect_uri: "http://127.0.0.1:1/" },
    { client_id: other.id },
  ])
    expect((await client.exchange(code, wrong)).body.error).toBe("invalid_grant");
  const first = await client.exchange(code);
  expect(first.headers.get("cache-control")).toBe("no-store");
  expect((await client.exchange(code)).body.error).toBe("invalid_grant");

  expect(await pingStatus(restClient(first.body.access_token))).toBe(401);
});

test("an expired code is refused, and an expired token is challenged until it is refreshed", async () => {
  const { client, browser, token } = await connected();
  const code = await client.code(browser);
  await age(code, "expires_at", 5 * 60_000);
  await age(token.key, "expires_at", 60 * 60_000);

  expect((await client.exchange(code)).body.error).toBe("invalid_grant");
  expect((await token.post("/mcp", {})).headers.get("www-authenticate")).toMatch(
    /resource_metadata=.*invalid_token/,
  );
  expect(await pingStatus(restClient((await client.refresh(token.refreshToken)).body.access_token))).toBe(
    200,
  );
});

test("two windows that refresh with one token both go on working", async () => {
  const { client, token } = await connected();

  const windows = await Promise.all([1, 2].map(() => client.refresh(token.refreshToken)));

  for (const { body } of windows) {
    expect(body.refresh_token).not.toBe(token.refreshToken);
    expect(await pingStatus(restClient(body.access_token))).toBe(200);
    expect((await client.refresh(body.refresh_token)).status).toBe(200);
  }
});

test("a refresh token that returns after its grace ends that device's access, and no other's", async () => {
  const { client, browser, token } = await connected();
  const laptop = await client.connect(browser);
  const { body } = await client.refresh(token.refreshToken);
  await age(token.refreshToken, "spent_at", 61_000);

  expect((await client.refresh(token.refreshToken)).body.error).toBe("invalid_grant");

  expect(await pingStatus(restClient(body.access_token))).toBe(401);
  expect((await client.refresh(body.refresh_token)).status).toBe(400);
  expect(await pingStatus(laptop)).toBe(200);
});

test("revoking an access token ends it alone, and revoking a refresh token ends them all", async () => {
  const { client, token } = await connected();
  expect(await pingStatus(token)).toBe(200);

  await client.revoke(token.key);
  expect(await pingStatus(token)).toBe(401);
  const { body } = await client.refresh(token.refreshToken);
  await client.revoke(body.refresh_token);

  expect(await pingStatus(restClient(body.access_token))).toBe(401);
  expect((await client.revoke("unknown")).status).toBe(200);
});

test("a person lists and disconnects their own clients, and nobody else's", async () => {
  const { team, person, token } = await connected();
  const colleague = await newUser(team);
  const { clients } = await ok(person.get("/api/oauth/clients"));
  expect(clients).toMatchObject([{ client_name: "Test Client", redirect: "127.0.0.1:4000" }]);

  expect((await colleague.get(`/api/oauth/clients?user_id=${person.id}`)).status).toBe(403);
  expect((await colleague.delete(`/api/oauth/clients/${clients[0].id}`)).status).toBe(404);
  await ok(person.delete(`/api/oauth/clients/${clients[0].id}`));

  expect(await pingStatus(token)).toBe(401);
});

test("a client with a secret must show it, in the header or the body", async () => {
  const { browser } = await signedInPerson();
  const client = await oauthClient(gateway, { token_endpoint_auth_method: undefined });
  const code = await client.code(browser);
  const basic = (secret: string) => ({
    authorization: `Basic ${btoa(`${client.id}:${secret.replaceAll("_", "%5F")}`)}`,
  });

  expect(await client.exchange(code)).toMatchObject({ status: 401, body: { error: "invalid_client" } });
  expect((await client.exchange(code, {}, basic("wrong"))).status).toBe(401);
  const { body } = await client.exchange(code, {}, basic(client.secret));
  expect((await client.refresh(body.refresh_token, { client_secret: client.secret })).status).toBe(200);
});

test("the cron purges what has expired or was never approved, and leaves what is in use", async () => {
  const { person, client, browser, token } = await connected();
  const abandoned = await oauthClient(gateway);
  await client.code(browser);
  await query(
    "update oauth_clients set seen_at = 0, approved_at = approved_at * 0 where id in (?, ?)",
    client.id,
    abandoned.id,
  );
  await query(
    "update oauth_authorizations set expires_at = 0 where user_id = ? and connected_at is null",
    person.id,
  );
  await query("update browser_sessions set expires_at = 0 where user_id = ?", person.id);

  await runCron();

  expect(await query("select id from oauth_clients where id in (?, ?)", client.id, abandoned.id)).toEqual([
    [client.id],
  ]);
  expect(await query("select id from oauth_authorizations where user_id = ?", person.id)).toHaveLength(1);
  expect(await query("select 1 from browser_sessions where user_id = ?", person.id)).toEqual([]);
  expect((await client.refresh(token.refreshToken)).status).toBe(200);
});
