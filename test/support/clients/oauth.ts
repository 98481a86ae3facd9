import { createHash, randomBytes } from "node:crypto";
import { actorOn, type Gateway } from "./actor.ts";
import type { Visitor } from "./visitor.ts";

export const REDIRECT = "http://127.0.0.1:4000/callback";

type Fields = Record<string, string>;

async function read(answer: Promise<Response>) {
  const response = await answer;
  const text = await response.text();
  return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
}

export const register = (gateway: Gateway, metadata: object, headers: Fields = {}) =>
  read(gateway.fetch("/oauth/register", { method: "POST", body: JSON.stringify(metadata), headers }));

/** Presses a button of the consent page, and returns the address that the browser is then taken to. */
export async function decide(visitor: Visitor, link: string | URL, form: Fields = {}): Promise<URL> {
  const { headers, status, text } = await visitor.post(link, { decision: "approve", ...form });
  const onward = headers.get("refresh")?.replace("0; url=", "");
  if (!onward) throw new Error(`The consent page answered ${status}: ${text}`);
  return new URL(onward);
}

/** An OAuth client with no SDK in between. It registers itself unless it is given a `client_id`. */
export async function oauthClient(
  gateway: Gateway,
  metadata: { client_id?: string } & Record<string, unknown> = {},
) {
  const described = {
    client_name: "Test Client",
    redirect_uris: [REDIRECT],
    token_endpoint_auth_method: "none",
    ...metadata,
  };
  const { client_id, client_secret } = metadata.client_id
    ? metadata
    : (await register(gateway, described)).body;
  const code_verifier = randomBytes(32).toString("base64url");
  const post = (path: string, fields: Fields, headers?: Fields) =>
    read(
      gateway.fetch(path, { method: "POST", body: new URLSearchParams({ client_id, ...fields }), headers }),
    );

  const link = (query: Fields = {}) =>
    `/oauth/authorize?${new URLSearchParams({
      ...{ client_id, response_type: "code", redirect_uri: REDIRECT, state: "a b&c" },
      code_challenge: createHash("sha256").update(code_verifier).digest("base64url"),
      code_challenge_method: "S256",
      ...query,
    })}`;
  const code = async (visitor: Visitor, query?: Fields, form?: Fields) =>
    (await decide(visitor, link(query), form)).searchParams.get("code");
  const exchange = (code: string, fields?: Fields, headers?: Fields) =>
    post("/oauth/token", { grant_type: "authorization_code", code, code_verifier, ...fields }, headers);

  return {
    ...{ id: client_id, secret: client_secret, link, code, exchange },
    refresh: (refresh_token: string, fields?: Fields) =>
      post("/oauth/token", { grant_type: "refresh_token", refresh_token, ...fields }),
    revoke: (token: string) => post("/oauth/revoke", { token }),
    /** The whole flow. It gives an actor that bears the access token. */
    async connect(visitor: Visitor, query?: Fields, form?: Fields) {
      const { body } = await exchange(await code(visitor, query, form));
      return { ...actorOn(gateway, body.access_token), refreshToken: body.refresh_token };
    },
  };
}
