import type { Context } from "../../core/calls/context.ts";
import { newSessionId, requestProfile } from "../../core/gateway/client-profile.ts";
import { cancellationOf, deliver } from "../../core/gateway/live/mailbox.ts";
import { serve } from "../../core/gateway/methods.ts";
import type { ClientProfile, Endpoint } from "../../core/gateway/request.ts";
import { type RpcRequest, readEnvelope } from "../../core/protocol/envelope.ts";
import { type Channel, type Reply, RPC, rpcError } from "../../core/protocol/rpc.ts";
import { accepted, acceptsEvents, refuse, UNKNOWN_SESSION } from "./message.ts";
import { type Asker, jsonResponse, respond, serialise } from "./respond.ts";

const MAX_BATCH = 20;

/** One POST, with all that its messages have in common. */
export interface Post {
  context: Context;
  endpoint: Endpoint;
  headers: Headers;
  session: ClientProfile | undefined;
}

const isInUnknownSession = ({ session, headers }: Post): boolean => !session && headers.has("mcp-session-id");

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
  if (!modern && !opens && isInUnknownSession(post)) return refuse(id, UNKNOWN_SESSION);
  const headers = opens ? { "mcp-session-id": newSessionId(envelope) } : undefined;
  const asker: Asker = { id, modern, acceptsEvents: acceptsEvents(post.headers), headers };
  // A 2026 client cancels by closing the connection.
  if (!modern) asker.awaitCancellation = cancellationOf(post.context, post.headers, id);
  return respond(post.context.platform, asker, (channel) => serveRequest(post, envelope, channel));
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
  if (isInUnknownSession(post)) return refuse(null, UNKNOWN_SESSION);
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

export function answerPost(post: Post, body: unknown): Response | Promise<Response> {
  return Array.isArray(body) ? answerBatch(post, body) : answerMessage(post, body);
}
