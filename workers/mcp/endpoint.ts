import { type Context, openContext } from "../../core/calls/context.ts";
import { Failure } from "../../core/failure.ts";
import { newSessionId, requestProfile, sessionProfile } from "../../core/gateway/client-profile.ts";
import { cancellationOf, deliver } from "../../core/gateway/live/mailbox.ts";
import { listenInSession } from "../../core/gateway/live/subscriptions.ts";
import { serve } from "../../core/gateway/methods.ts";
import type { ClientProfile, Endpoint } from "../../core/gateway/request.ts";
import { sourcesAt } from "../../core/gateway/visibility.ts";
import type { Platform } from "../../core/platform.ts";
import { type RpcRequest, readEnvelope } from "../../core/protocol/envelope.ts";
import { type Channel, type Reply, RPC, rpcError } from "../../core/protocol/rpc.ts";
import { directoryOf } from "../../core/registry/directory.ts";
import { admit } from "../admission.ts";
import { accepted, acceptsEvents, readMessage, refuse, UNKNOWN_SESSION } from "./message.ts";
import { narrowByUrl, wantsSearch } from "./query.ts";
import { type Asker, jsonResponse, respond, serialise } from "./respond.ts";

const MAX_REQUEST_MEGABYTES = 8;
const MAX_BATCH = 20;
const CALLS = new Set<unknown>(["tools/call", "prompts/get", "resources/read", "completion/complete"]);

/** One POST, with all that its messages have in common. */
interface Post {
  context: Context;
  endpoint: Endpoint;
  headers: Headers;
  session: ClientProfile | undefined;
}

function serveRequest(
  { context, endpoint, headers, session }: Post,
  request: RpcRequest,
  channel: Channel,
): Promise<Reply> {
  const client = (!request.modern && session) || requestProfile(request);
  context.client = client.name ?? context.client;
  return serve(context, { ...request, endpoint, client, headers, channel });
}

function answerMessage(post: Post, message: unknown): Response | Promise<Response> {
  const envelope = readEnvelope(message, post.headers);
  if (envelope.kind === "rejected") return refuse(envelope.id, envelope.reply);
  if (envelope.kind !== "request") return deliver(post.context, post.headers, envelope).then(accepted);

  const { id, modern, method } = envelope;
  const opens = method === "initialize" && !modern;
  if (!modern && !opens && !post.session && post.headers.has("mcp-session-id")) {
    return refuse(id, UNKNOWN_SESSION);
  }
  const headers = opens ? { "mcp-session-id": newSessionId(envelope) } : undefined;
  const asker: Asker = { id, modern, acceptsEvents: acceptsEvents(post.headers), headers };
  // A 2026 client cancels by closing the connection.
  if (!modern) asker.awaitCancellation = cancellationOf(post.context, post.headers, id);
  return respond(post.context.platform, asker, (channel) => serveRequest(post, envelope, channel));
}

/** The stream on which a 2025 client hears what belongs to none of its requests. */
function answerGet(
  context: Context,
  endpoint: Endpoint,
  headers: Headers,
  sessionId: string,
): Response | Promise<Response> {
  const client = sessionProfile(sessionId);
  if (!client) return refuse(null, UNKNOWN_SESSION);
  const request = { id: sessionId, method: "GET", params: {}, modern: false, endpoint, client, headers };
  return respond(context.platform, { id: null, modern: false, acceptsEvents: true }, (channel) =>
    listenInSession(context, { ...request, channel }),
  );
}

/** Only 2025-03-26 has batches. Their replies come together, as JSON. */
async function answerBatch(post: Post, messages: unknown[]): Promise<Response> {
  const envelopes = messages.map((message) => readEnvelope(message, post.headers));
  const modern = envelopes.some((envelope) => envelope.kind === "request" && envelope.modern);
  if (modern || messages.length === 0 || messages.length > MAX_BATCH) {
    return refuse(
      null,
      rpcError(RPC.invalidRequest, `A batch holds 1 to ${MAX_BATCH} messages of a 2025 revision.`, 400),
    );
  }
  const work = Promise.all(
    envelopes.map(async (envelope) => {
      if (envelope.kind === "rejected") return serialise(envelope.id, envelope.reply);
      if (envelope.kind !== "request") return deliver(post.context, post.headers, envelope).then(() => "");
      const reply = await serveRequest(post, envelope, { send() {} });
      return "piped" in reply ? "" : serialise(envelope.id, reply);
    }),
  );
  post.context.platform.defer(work);
  const replies = (await work).filter(Boolean);
  return replies.length > 0 ? jsonResponse(`[${replies.join(",")}]`) : accepted();
}

/** On `/mcp-proxy/<server>`, a server that the caller holds nothing of answers as one that does not exist. */
async function enter(arrived: Context, endpoint: Endpoint, message: unknown): Promise<Context> {
  // The body may have been slow to arrive, and the lease may have run out meanwhile.
  const context = await openContext(arrived);
  // A call goes on to the road, which refuses it in the same way and audits that.
  if (endpoint.server === null || CALLS.has((message as RpcRequest | null)?.method)) return context;
  const holds = async (current: Context) =>
    sourcesAt(await directoryOf(current), current.caller, endpoint).length > 0;
  if (await holds(context)) return context;
  const latest = await openContext(context, "latest");
  if (await holds(latest)) return latest;
  throw new Failure(
    "not_found",
    `There is no server "${endpoint.server}" among those granted to this caller.`,
  );
}

export async function handleMcp(
  platform: Platform,
  request: Request,
  url: URL,
  path: RegExpExecArray,
): Promise<Response> {
  const { workspace, server = null } = path.groups ?? {};
  const admitted = await admit(platform, request, url, workspace);
  const arrived = url.search ? await narrowByUrl(admitted, url) : admitted;
  const endpoint = { server, search: url.search !== "" && wantsSearch(url) && !arrived.caller.connector };
  const { headers } = request;
  const sessionId = headers.get("mcp-session-id");
  if (request.method === "GET" && sessionId !== null && acceptsEvents(headers))
    return answerGet(await enter(arrived, endpoint, null), endpoint, headers, sessionId);
  if (request.method !== "POST") {
    return jsonResponse(serialise(null, rpcError(RPC.invalidRequest, "Send MCP messages with POST.")), 405, {
      allow: "POST",
    });
  }

  const message = await readMessage(request, MAX_REQUEST_MEGABYTES);
  if (message instanceof Response) return message;
  const context = await enter(arrived, endpoint, message);
  const post = {
    context,
    endpoint,
    headers,
    session: sessionId === null ? undefined : sessionProfile(sessionId),
  };
  return Array.isArray(message) ? answerBatch(post, message) : answerMessage(post, message);
}
