import { unescape as percentDecode } from "node:querystring";
import { Hono, type Context as HonoContext } from "hono";
import { cors } from "hono/cors";
import { auth } from "hono/utils/basic-auth";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { readAtMost } from "../../core/bounded.ts";
import { Failure, toFailure } from "../../core/failure.ts";
import { publicUrl } from "../../core/instance/address.ts";
import { audienceAt } from "../../core/oauth/audience.ts";
import type { ClientRequest } from "../../core/oauth/authenticate.ts";
import { registerClient } from "../../core/oauth/clients.ts";
import { MAX_DOCUMENT_BYTES } from "../../core/oauth/documents.ts";
import { exchange } from "../../core/oauth/exchange.ts";
import { errorParameters, readParameters, refusal } from "../../core/oauth/refusal.ts";
import { revokeToken } from "../../core/oauth/revoke.ts";
import { throttle } from "../../core/sign-in/throttle.ts";
import type { App } from "../bindings.ts";
import { ENDPOINTS, resourceMetadata, serverMetadata } from "./metadata.ts";
import { RESOURCE_METADATA } from "./resource.ts";

const SERVER_METADATA = "/.well-known/oauth-authorization-server";
const NO_STORE = { "cache-control": "no-store" };

export function issuerOf<Env extends App>({ env, req }: HonoContext<Env>): Promise<string> {
  return publicUrl(env.platform, new URL(req.url).origin);
}

async function readBody({ req }: HonoContext<App>): Promise<string> {
  const text = await readAtMost(req.raw.body, MAX_DOCUMENT_BYTES);
  if (text !== undefined) return text;
  throw new Failure("too_large", `The request is over the limit of ${MAX_DOCUMENT_BYTES / 1024} KB.`);
}

async function clientRequest(call: HonoContext<App>): Promise<ClientRequest> {
  const form = readParameters(new URLSearchParams(await readBody(call)));
  const basic = auth(call.req.raw);
  // Basic credentials are form-encoded, and strict clients encode even `_` and `-`.
  const credentials = basic && {
    client_id: percentDecode(basic.username),
    client_secret: percentDecode(basic.password),
  };
  const issuer = await issuerOf(call);
  return { issuer, endpoint: issuer + call.req.path, parameters: { ...form, ...credentials } };
}

/** What clients call directly. None of it reads a cookie, so pages of any origin may. */
export const oauthEndpoints = new Hono<App>();

for (const path of [
  `${SERVER_METADATA}/*`,
  `${RESOURCE_METADATA}/*`,
  ENDPOINTS.token,
  ENDPOINTS.register,
  ENDPOINTS.revoke,
])
  oauthEndpoints.use(path, cors({ allowMethods: ["GET", "POST"], maxAge: 86_400 }));

// Clients of 2025-03-26 look for the server's metadata under the MCP path too.
for (const [root, describe] of [
  [SERVER_METADATA, serverMetadata],
  [RESOURCE_METADATA, resourceMetadata],
] as const) {
  oauthEndpoints.get(`${root}/*`, async (call) => {
    const audience = audienceAt(new URL(call.req.url).pathname.slice(root.length));
    return audience ? call.json(describe(await issuerOf(call), audience.path)) : call.notFound();
  });
}

oauthEndpoints.post(ENDPOINTS.register, async (call) => {
  const { platform } = call.env;
  const text = await readBody(call);
  await throttle(platform, "register", call.req.header("cf-connecting-ip"));
  const metadata = await new Response(text).json().catch(() => {
    throw refusal("invalid_client_metadata", "The body is not valid JSON.");
  });
  return call.json(await registerClient(platform, metadata), 201, NO_STORE);
});

oauthEndpoints.post(ENDPOINTS.token, async (call) =>
  call.json(await exchange(call.env.platform, await clientRequest(call)), 200, NO_STORE),
);

oauthEndpoints.post(ENDPOINTS.revoke, async (call) => {
  await revokeToken(call.env.platform, await clientRequest(call));
  return call.body(null);
});

oauthEndpoints.onError((error, call) => {
  const failure = toFailure(error);
  const body = errorParameters(failure);
  if (body.error !== "invalid_client")
    return call.json(body, failure.status as ContentfulStatusCode, NO_STORE);
  if (call.req.header("authorization")) call.header("www-authenticate", 'Basic realm="patchbay"');
  return call.json(body, 401, NO_STORE);
});
