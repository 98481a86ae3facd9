import {
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthProtectedResourceMetadata,
} from "@modelcontextprotocol/client";
import { Failure } from "../failure.ts";
import { asObject } from "../json.ts";
import { newRequestId, send } from "../upstream/exchange.ts";
import { type Upstream, upstreamFailure, within } from "../upstream/upstream.ts";
import { checkDiscovered, oauthFailure, oauthFetch } from "./fetch.ts";
import type { Authority } from "./tokens.ts";

const CHALLENGE_MS = 10_000;

export interface Discovery {
  /** The scopes that the server's challenge names. */
  scope: string | undefined;
  resource: OAuthProtectedResourceMetadata | undefined;
  authority: Authority;
}

/** It asks for the tools, since some servers let anyone through the handshake. */
function challengeOf(server: Upstream): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  return within(server, CHALLENGE_MS, async ({ signal }) => {
    const exchange = { id: newRequestId(), method: "tools/list", params: {}, signal };
    const response = await send(server, { version: "2025-03-26", sessionId: null }, exchange);
    await response.body?.cancel();
    return extractWWWAuthenticateParams(response);
  });
}

/** Follows the challenge, then tries the well-known address with the server's path, then the one at the root. */
async function resourceMetadata(server: Upstream, named?: URL): Promise<Discovery["resource"]> {
  try {
    const options = { resourceMetadataUrl: named };
    return await discoverOAuthProtectedResourceMetadata(server.url, options, oauthFetch(server));
  } catch (error) {
    if (error instanceof Failure) throw error;
    return named && resourceMetadata(server);
  }
}

async function authorityOf(
  server: Upstream,
  resource: Discovery["resource"],
): Promise<Authority | undefined> {
  // Before resource metadata existed, a server's own origin was its authorization server.
  const issuer = resource?.authorization_servers?.[0] ?? new URL(server.url).origin;
  // The SDK drops `revocation_endpoint` from an OpenID document, so the document is read again for that.
  let document: Response | undefined;
  const fetchFn: FetchLike = async (...request) => {
    document = await oauthFetch(server)(...request);
    return document.clone();
  };
  const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn }).catch((error) => {
    throw oauthFailure(server, "has an authorization server whose metadata cannot be used", error);
  });
  if (!metadata) return undefined;
  const { revocation_endpoint: endpoint } = asObject(await document?.json());
  return { ...metadata, revocation_endpoint: typeof endpoint === "string" ? endpoint : undefined };
}

/** For a server whose 401 does not say how to sign in. */
export async function publishesOAuth(server: Upstream): Promise<boolean> {
  try {
    return Boolean((await resourceMetadata(server)) ?? (await authorityOf(server, undefined)));
  } catch {
    return false;
  }
}

/** Finds out how to sign in to a server. */
export async function discover(server: Upstream): Promise<Discovery> {
  const { resourceMetadataUrl, scope } = await challengeOf(server);
  const resource = await resourceMetadata(server, resourceMetadataUrl);
  const authority = await authorityOf(server, resource);
  if (!authority) {
    const predicate = "publishes no OAuth metadata. If it takes a fixed token, give it that instead.";
    throw upstreamFailure(server, "upstream_invalid", predicate);
  }
  if (!authority.code_challenge_methods_supported?.includes("S256")) {
    const predicate = "has an authorization server that does not offer PKCE with S256, which MCP requires.";
    throw upstreamFailure(server, "upstream_invalid", predicate);
  }
  checkDiscovered(server, authority.authorization_endpoint);
  checkDiscovered(server, authority.token_endpoint);
  return { scope, resource, authority };
}
