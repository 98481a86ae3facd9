import { Hono } from "hono";
import { Failure } from "../../core/failure.ts";
import { handshakeProfile } from "../../core/gateway/client-profile.ts";
import { digest, newToken } from "../../core/ids.ts";
import { introduction, serveKeyless } from "../../core/keyless/methods.ts";
import type { Platform } from "../../core/platform.ts";
import { type RpcRequest, readEnvelope } from "../../core/protocol/envelope.ts";
import { KEYLESS_PATH } from "../../core/protocol/paths.ts";
import { LEGACY, MODERN } from "../../core/protocol/revisions.ts";
import { RPC, rpcError } from "../../core/protocol/rpc.ts";
import { offersKeyless } from "../../core/sign-in/methods.ts";
import { throttle } from "../../core/sign-in/throttle.ts";
import { checkOrigin } from "../admission.ts";
import type { App } from "../bindings.ts";
import { accepted, acceptsEvents, readMessage, refuse, UNKNOWN_SESSION } from "../mcp/message.ts";
import { jsonResponse, respond, serialise } from "../mcp/respond.ts";

const SESSION_HEADER = "mcp-session-id";
const MAX_REQUEST_MEGABYTES = 1;
const NO_SESSION = rpcError(RPC.invalidRequest, "Send initialize first, and then its Mcp-Session-Id.", 400);
const WRONG_METHOD = rpcError(RPC.invalidRequest, "Send MCP messages with POST.");
/** A client that speaks both generations falls back on this answer. */
const NEEDS_SESSION = rpcError(
  RPC.unsupportedVersion,
  `Keyless sign-in needs a session, which ${MODERN} lacks. Use one of ${LEGACY.join(", ")}.`,
  400,
  { supported: LEGACY, requested: MODERN },
);

const sessionOf = (platform: Platform, id: string) => platform.loginSession(digest(id));

/** The id is always Patchbay's own and random, since a sign-in makes it as good as a password. */
async function open(platform: Platform, headers: Headers, request: RpcRequest): Promise<Response> {
  await throttle(platform, "keyless session", headers.get("cf-connecting-ip") ?? undefined);
  const id = newToken("patchbay_keyless_");
  await sessionOf(platform, id).open({ client: handshakeProfile(request).name });
  return jsonResponse(serialise(request.id, { result: introduction(request) }), 200, {
    [SESSION_HEADER]: id,
  });
}

async function answer(platform: Platform, request: Request): Promise<Response> {
  const { headers } = request;
  const message = await readMessage(request, MAX_REQUEST_MEGABYTES);
  if (message instanceof Response) return message;
  const envelope = readEnvelope(message, headers);
  if (envelope.kind === "rejected") return refuse(envelope.id, envelope.reply);
  if (envelope.kind !== "request") return accepted();
  const { id, modern, method } = envelope;
  if (modern) return refuse(id, NEEDS_SESSION);
  if (method === "initialize") return open(platform, headers, envelope);

  const sessionId = headers.get(SESSION_HEADER);
  if (sessionId === null) return refuse(id, NO_SESSION);
  const session = sessionOf(platform, sessionId);
  const login = await session.resume();
  if (!login) return refuse(id, UNKNOWN_SESSION);
  const connection = { platform, session, login, origin: new URL(request.url).origin };
  return respond(platform, { id, modern, acceptsEvents: acceptsEvents(headers) }, (channel) =>
    serveKeyless({ ...connection, channel }, envelope),
  );
}

async function close(platform: Platform, sessionId: string | undefined): Promise<Response> {
  if (sessionId === undefined) return refuse(null, NO_SESSION);
  await sessionOf(platform, sessionId).end();
  return new Response(null, { status: 204 });
}

export const keyless = new Hono<App>().all(KEYLESS_PATH, ({ env: { platform }, req }) => {
  if (!offersKeyless(platform.settings))
    throw new Failure(
      "not_found",
      "Keyless sign-in is off. To turn it on, set MCP_INLINE_AUTH_ENABLED to true.",
    );
  checkOrigin(platform.settings, new URL(req.url), req.header("origin") ?? null);
  if (req.header("authorization") !== undefined)
    throw new Failure(
      "unauthenticated",
      "This address takes no key. Leave the Authorization header out, or use /mcp.",
    );
  if (req.method === "POST") return answer(platform, req.raw);
  if (req.method === "DELETE") return close(platform, req.header(SESSION_HEADER));
  return jsonResponse(serialise(null, WRONG_METHOD), 405, { allow: "POST, DELETE" });
});
