// While a client has a stream open, the Worker that holds it listens to the client's servers. No object stays awake.
import type { Context } from "../../calls/context.ts";
import { subscribe } from "../../calls/switchboard.ts";
import type { Failure } from "../../failure.ts";
import { asObject, type JsonObject, parseJson } from "../../json.ts";
import { MODERN } from "../../protocol/revisions.ts";
import type { Server } from "../../registry/servers.ts";
import { upstreamOf } from "../../registry/upstreams.ts";
import { newRequestId, send } from "../../upstream/exchange.ts";
import { MODERN_LINK } from "../../upstream/handshake.ts";
import { getStream } from "../../upstream/post.ts";
import { RECONNECT, type SessionKeeper, UNSOLICITED } from "../../upstream/session.ts";
import { hearStream, streamIn } from "../../upstream/standalone.ts";
import { linkTo, sessionName } from "../links.ts";
import { relay } from "../relay.ts";
import type { McpRequest } from "../request.ts";
import { aside } from "./call.ts";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;
/** A stream that lasted this long was closed for being idle, not for a fault. */
const HEALTHY_MS = 10_000;

export interface Watch {
  context: Context;
  request: McpRequest;
  server: Server;
  /** The resources that the client has subscribed to, as the server knows them. */
  uris(): string[];
  signal: AbortSignal;
  hear(message: JsonObject): void;
  /** Called when the server is being listened to, or cannot be for now. */
  settled(): void;
  onLost(failure: Failure): void;
}

/** Listens again whenever `listen` ends, unless it says that the server has nothing to listen to. */
async function persist(
  watch: Watch,
  listen: () => Promise<boolean>,
  alarm: { ring?(): void } = {},
): Promise<void> {
  for (let failures = 0; !watch.signal.aborted; failures++) {
    const startedAt = Date.now();
    const again = await listen().catch(() => true);
    watch.settled();
    if (!again) return;
    if (Date.now() - startedAt > HEALTHY_MS) failures = 0;
    const rung = Promise.withResolvers<void>();
    alarm.ring = () => {
      // The stream has just become free, so the refusals so far say nothing of the next attempt.
      failures = -1;
      rung.resolve();
    };
    const pause = Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);
    await Promise.race([rung.promise, scheduler.wait(pause, { signal: watch.signal }).catch(() => {})]);
  }
}

const worthRetrying = (status: number): boolean => status >= 500 || [401, 409, 429].includes(status);

async function listenToModern({ context, server, uris, signal, hear, settled }: Watch): Promise<boolean> {
  const upstream = await upstreamOf(context.platform, server);
  const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
  const params = { notifications: { ...lists, resourceSubscriptions: uris() } };
  const exchange = { id: newRequestId(), method: "subscriptions/listen", params, signal };
  const body = await streamIn(upstream, await send(upstream, MODERN_LINK, exchange));
  if (typeof body === "number") return worthRetrying(body);
  await hearStream(upstream, body, (message) => {
    settled();
    hear(message);
  });
  return true;
}

/** A session's subscriptions end with it. */
async function subscribeAll({ context, request, server, uris }: Watch): Promise<void> {
  for (const uri of uris()) await relay(context, server, aside(request, "resources/subscribe"), { uri });
}

/** The stream is the session's, not this client's, so what comes on it goes to the session's object to be routed. */
function legacyListener(watch: Watch, keeper: SessionKeeper): () => Promise<boolean> {
  const { context, request, server, signal } = watch;
  let subscribedIn: string | null = null;
  return async () => {
    const link = await linkTo(context, server, request.client.capabilities);
    if (link.sessionId === null) return false;
    if (subscribedIn !== link.sessionId) await subscribeAll(watch);
    subscribedIn = link.sessionId;
    const upstream = await upstreamOf(context.platform, server);
    const body = await streamIn(upstream, await getStream(upstream, link, signal));
    watch.settled();
    if (typeof body !== "number") {
      await hearStream(upstream, body, (_message, text) => keeper.overheard(upstream, link, text));
      return true;
    }
    if (body !== 404 && body !== 400) return worthRetrying(body);
    // A server with no stream may say the same as one that has lost the session, whose state is not to be thrown away.
    await relay(context, server, aside(request, "ping"), {});
    return (await linkTo(context, server, request.client.capabilities)).sessionId !== link.sessionId;
  };
}

export async function watchServer(watch: Watch): Promise<void> {
  const { context, request, server, signal } = watch;
  if (server.listing?.protocolVersion === MODERN) return persist(watch, () => listenToModern(watch));

  const keeper = context.platform.upstreamSession(sessionName(context, server, request.client.capabilities));
  // Over HTTP+SSE the session's object has the only stream, for as long as the session lasts.
  const sse = server.listing?.transport === "sse";
  const resubscribe = (): Promise<void> => subscribeAll(watch).catch(() => {});
  const alarm: { ring?(): void } = sse ? { ring: resubscribe } : {};
  const hear = (text: string): void =>
    text === RECONNECT ? alarm.ring?.() : watch.hear(asObject(parseJson(text)));
  await subscribe(keeper, UNSOLICITED, signal, hear, watch.onLost);
  return sse ? resubscribe().then(watch.settled) : persist(watch, legacyListener(watch, keeper), alarm);
}
