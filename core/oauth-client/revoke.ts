import { selectClientAuthMethod } from "@modelcontextprotocol/client";
import pLimit from "p-limit";
import type { Settings } from "../settings.ts";
import { anonymous } from "../upstream/upstream.ts";
import { oauthFetch } from "./fetch.ts";
import { type Authorization, type Connection, openSecret } from "./tokens.ts";

const AT_ONCE = 3;

/** RFC 7009, for which the SDK has no function. */
async function revokeAt(origin: string, { authority, client, tokens }: Authorization): Promise<boolean> {
  const endpoint = authority.revocation_endpoint;
  if (!endpoint) return false;
  const { client_id, client_secret = "" } = client;
  const method = selectClientAuthMethod(client, authority.token_endpoint_auth_methods_supported ?? []);
  const headers = new Headers({ "content-type": "application/x-www-form-urlencoded" });
  if (method === "client_secret_basic") {
    headers.set("authorization", `Basic ${btoa(`${client_id}:${client_secret}`)}`);
  }
  const identity = {
    client_secret_basic: {},
    client_secret_post: { client_id, client_secret },
    none: { client_id },
  };
  const replies = (["refresh_token", "access_token"] as const).flatMap((token_type_hint) => {
    const token = tokens[token_type_hint];
    if (!token) return [];
    const body = new URLSearchParams({ token, token_type_hint, ...identity[method] });
    return oauthFetch(anonymous({ name: origin, url: origin }))(endpoint, { method: "POST", headers, body });
  });
  // The first is the one that matters: many issuers cannot revoke an access token, and let it run out.
  return (await Promise.all(replies))[0]?.ok ?? false;
}

/** Asks the issuers to void the tokens of connections that have ended, and says whether all of them agreed. */
export async function revokeTokens(settings: Settings, ended: Connection[]): Promise<boolean> {
  const revoke = async (connection: Connection): Promise<boolean> => {
    const secret = await openSecret(settings, connection);
    return secret !== undefined && "tokens" in secret && revokeAt(connection.origin, secret);
  };
  // Patchbay has forgotten the tokens by now, so an issuer that is down must not fail the removal.
  const results = await pLimit(AT_ONCE).map(ended, (connection) => revoke(connection).catch(() => false));
  return results.every(Boolean);
}
