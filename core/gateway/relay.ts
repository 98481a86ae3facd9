import type { Context } from "../calls/context.ts";
import { Failure, toFailure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { MODERN } from "../protocol/revisions.ts";
import { RPC } from "../protocol/rpc.ts";
import type { Server } from "../registry/servers.ts";
import { type Answer, request as ask, type Exchange, newRequestId, tell } from "../upstream/exchange.ts";
import { type Upstream, within } from "../upstream/upstream.ts";
import { withAccount } from "./account.ts";
import { linkTo } from "./links.ts";
import { type McpRequest, requiredMembers } from "./request.ts";

const COURTESY_MS = 3000;

/** Passes a request on to a server, under the server's own names, and its answer back. */
export function relay(
  context: Context,
  server: Server,
  request: McpRequest,
  params: JsonObject,
  headers?: Record<string, string>,
): Promise<Answer> {
  return withAccount(context, server, (upstream) =>
    relayTo(context, server, upstream, request, params, headers),
  );
}

async function relayTo(
  context: Context,
  server: Server,
  upstream: Upstream,
  request: McpRequest,
  params: JsonObject,
  headers?: Record<string, string>,
): Promise<Answer> {
  const { channel, method } = request;
  const { capabilities } = request.client;
  let link = await linkTo(context, server, capabilities);
  const id = newRequestId();
  const mention = (message: JsonObject): void =>
    context.platform.defer(tell(upstream, link, message, AbortSignal.timeout(COURTESY_MS)).catch(() => {}));

  const hear = (message: JsonObject): void => {
    if (message.id === undefined) channel.send(message);
    else if (message.method === "ping") mention({ id: message.id, result: {} });
    else
      mention({
        id: message.id,
        error: { code: RPC.methodNotFound, message: "The client cannot answer this." },
      });
  };

  return within(upstream, server.registration.timeoutMs, async (controller) => {
    const { signal } = controller;
    channel.onClose = () =>
      controller.abort(new Failure("cancelled", "The client went away before the answer."));
    const defaults = requiredMembers(request);
    const exchange: Exchange = {
      id,
      method,
      params,
      headers,
      capabilities,
      defaults,
      signal,
      hear,
      pipe: channel.pipe,
    };
    try {
      return await ask(upstream, link, exchange).catch(async (error) => {
        // The server turned the request away unread, so this is the one case in which it is safe to send it again.
        if (signal.aborted || toFailure(error).code !== "upstream_session_expired") throw error;
        link = await linkTo(context, server, capabilities, link);
        return ask(upstream, link, exchange);
      });
    } catch (error) {
      // A 2026 server takes the closed connection as the cancellation. A 2025 one has to be told.
      if (signal.aborted && link.version !== MODERN) {
        mention({
          method: "notifications/cancelled",
          params: { requestId: id, reason: signal.reason.message },
        });
      }
      throw error;
    }
  });
}
