import type { Context } from "../../calls/context.ts";
import { travel } from "../../calls/road.ts";
import { subscribe } from "../../calls/switchboard.ts";
import { Failure } from "../../failure.ts";
import { digest } from "../../ids.ts";
import { asList, isObject, type JsonObject } from "../../json.ts";
import { META, MODERN } from "../../protocol/revisions.ts";
import { type Reply, RPC, rpcError } from "../../protocol/rpc.ts";
import { relay } from "../relay.ts";
import { type McpRequest, type Method, ownResult } from "../request.ts";
import { resolveResource } from "../resources/read.ts";
import { mailboxOf } from "./mailbox.ts";
import { keepInformed, LISTS, type List } from "./notices.ts";

const MAX_SUBSCRIPTIONS = 200;
const EVERY_LIST = Object.keys(LISTS) as List[];
const TOO_MANY = `A client can subscribe to ${MAX_SUBSCRIPTIONS} resources at most.`;
// What a 2025 client's mailbox remembers, and the topic that says its subscriptions have changed.
const SEEN = "seen";
const SUBSCRIPTION = "subscription ";
/** The topic on which its stream says which resources it now hears of. */
const LISTENING = "listening";
const LISTENS_WITHIN_MS = 2000;
/** A client that has gone shows only after a few writes, so a notice counts as delivered this much later. */
const DELIVERED_MS = 5000;

/** `subscriptions/listen`: a 2026 client says in one request all that it wants to hear. */
export const listen: Method = async (context, request) => {
  const { id, params, channel } = request;
  if (!isObject(params.notifications) || !channel.interactive)
    return rpcError(
      RPC.invalidParams,
      'subscriptions/listen needs "notifications", and a client that accepts text/event-stream.',
    );
  const { notifications } = params;
  const lists = EVERY_LIST.filter((list) => notifications[`${list}ListChanged`] === true);
  const uris = asList(notifications.resourceSubscriptions).filter((uri) => typeof uri === "string");
  if (uris.length > MAX_SUBSCRIPTIONS) return rpcError(RPC.invalidParams, TOO_MANY);

  const _meta = { [META.subscriptionId]: id };
  const notify = (method: string, details?: JsonObject): void =>
    channel.send({ jsonrpc: "2.0", method, params: { ...details, _meta } });
  let acknowledged = false;
  const reviewed = (granted: string[]): void => {
    if (acknowledged) return;
    acknowledged = true;
    const honoured: JsonObject = Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
    if (granted.length > 0) honoured.resourceSubscriptions = granted;
    notify("notifications/subscriptions/acknowledged", { notifications: honoured });
  };
  await keepInformed(context, request, { lists, seen: {}, uris: async () => uris, notify, reviewed });
  return ownResult(request, { _meta });
};

/** A 2025 client's GET stream. Its mailbox remembers what it had been told, so a stream that drops loses no change. */
export async function listenInSession(context: Context, request: McpRequest): Promise<Reply> {
  // A stub is of no use once its object has restarted, and the stream may outlast that.
  const mailbox = () => mailboxOf(context, request.headers);
  const keep = async (told: string, afterMs: number): Promise<void> => {
    await scheduler.wait(afterMs);
    if (!request.channel.closed) await mailbox().remember(SEEN, told);
  };
  const serve = async (): Promise<void> => {
    let kept = (await mailbox().recall(SEEN))[0]?.[1];
    const seen = JSON.parse(kept ?? "{}");
    await keepInformed(context, request, {
      lists: EVERY_LIST,
      seen,
      uris: async () => (await mailbox().recall(SUBSCRIPTION)).map(([, uri]) => uri),
      notify: (method, params) => request.channel.send({ jsonrpc: "2.0", method, params }),
      async reviewed(granted) {
        const told = JSON.stringify(seen);
        if (told !== kept) context.platform.defer(keep(told, kept === undefined ? 0 : DELIVERED_MS));
        kept = told;
        if (granted.length > 0) await mailbox().publish(LISTENING, JSON.stringify(granted));
      },
      alsoOn: (signal, review, end) => subscribe(mailbox(), SUBSCRIPTION, signal, review, end),
    });
  };
  // The stream has no way to say why it ends. The client finds out when it reconnects.
  await serve().catch(() => {});
  return { result: {} };
}

function uriIn({ method, params, headers }: McpRequest): string {
  if (typeof params.uri !== "string")
    throw new Failure("invalid_input", `${method} needs the URI of a resource in "uri".`);
  if (!headers.get("mcp-session-id"))
    throw new Failure("invalid_input", `${method} needs the session that initialize gives.`);
  return params.uri;
}

async function note(context: Context, { headers }: McpRequest, uri: string, wanted: boolean): Promise<void> {
  const mailbox = mailboxOf(context, headers);
  if (wanted && (await mailbox.recall(SUBSCRIPTION)).length >= MAX_SUBSCRIPTIONS)
    throw new Failure("invalid_input", TOO_MANY);
  await mailbox.remember(SUBSCRIPTION + digest(uri), wanted ? uri : undefined);
  if (!wanted) return void (await mailbox.publish(SUBSCRIPTION, "changed"));

  // An update that follows the reply must not be missed, so the reply waits for the stream, if one is open.
  const listening = Promise.withResolvers<void>();
  const waiting = new AbortController();
  try {
    await subscribe(
      mailbox,
      LISTENING,
      waiting.signal,
      (uris) => JSON.parse(uris).includes(uri) && listening.resolve(),
    );
    if (await mailbox.publish(SUBSCRIPTION, "changed"))
      await Promise.race([listening.promise, scheduler.wait(LISTENS_WITHIN_MS)]);
  } finally {
    waiting.abort();
  }
}

export const subscribeToResource: Method = (context, request) => {
  const uri = uriIn(request);
  return travel(context, {
    method: request.method,
    arguments: { uri },
    resolve: (current) =>
      resolveResource(current, request, uri, async (latest, route) => {
        // A 2026 server has no such method. The client's stream asks it to listen instead.
        const answer =
          route.server.listing?.protocolVersion === MODERN
            ? { result: {} }
            : await relay(latest, route.server, request, { ...request.params, uri: route.uri });
        if ("result" in answer) await note(latest, request, uri, true);
        return answer;
      }),
  });
};

/** The server is not told, since the caller's other clients share the session and may still want the resource. */
export const unsubscribeFromResource: Method = async (context, request) => {
  await note(context, request, uriIn(request), false);
  return { result: {} };
};
