import { type Context, openContext } from "../../calls/context.ts";
import { CHANGES, changeBoard, subscribe } from "../../calls/switchboard.ts";
import { toFailure } from "../../failure.ts";
import { digest } from "../../ids.ts";
import { asObject, type JsonObject } from "../../json.ts";
import { passes } from "../../protocol/log-levels.ts";
import { MODERN } from "../../protocol/revisions.ts";
import type { Source } from "../../registry/directory.ts";
import type { Server } from "../../registry/servers.ts";
import { grantableOf, mayUseCredential } from "../../vault/permit.ts";
import { sessionName } from "../links.ts";
import { listPrompts } from "../prompts.ts";
import type { McpRequest } from "../request.ts";
import { listResources, listTemplates } from "../resources/list.ts";
import { routeResource } from "../resources/route.ts";
import { listToolsByMode } from "../search/mode.ts";
import { declared, heldSources, viewOf } from "../visibility.ts";
import { thresholdOf } from "./logging.ts";
import { LIST_CHANGED, resync } from "./resync.ts";
import { watchServer } from "./watch.ts";

export const LISTS = {
  tools: [listToolsByMode],
  prompts: [listPrompts],
  resources: [listResources, listTemplates],
};
export type List = keyof typeof LISTS;

/** Each takes two connections. Changes to the rest are found by the five-minute sync. */
const MAX_WATCHED = 32;
/** How long a server gets to start listening before the client is told that its stream is ready. */
const SETTLE_MS = 1000;
/** The longest wait that a timer takes. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** What a client with a stream open wants to hear, in either generation. */
export interface Listener {
  lists: List[];
  /** Digests of the lists as the client last knew them. They are kept up to date here. */
  seen: Partial<Record<List, string>>;
  /** The resources that it has subscribed to, as it knows them. */
  uris(): Promise<string[]>;
  notify(method: string, params?: JsonObject): void;
  /** Called after each look at what the client may hear, with those of `uris` that it may. */
  reviewed(uris: string[]): unknown;
  /** Subscribes to anything else that calls for another look. */
  alsoOn?(signal: AbortSignal, review: () => void, end: () => void): Promise<void>;
}

/** One server being listened to. `shown` maps the URIs that it knows to those that the client does. */
interface Target {
  source: Source;
  server: Server;
  shown: Map<string, string>;
}

async function announceLists(
  context: Context,
  request: McpRequest,
  { lists, seen, notify }: Listener,
): Promise<void> {
  for (const list of lists) {
    const asked = { ...request, method: `${list}/list`, params: {} };
    const now = digest(
      JSON.stringify(await Promise.all(LISTS[list].map((method) => method(context, asked)))),
    );
    if ((seen[list] ?? now) !== now) notify(`notifications/${list}/list_changed`);
    seen[list] = now;
  }
}

async function targetsOf(
  context: Context,
  { endpoint }: McpRequest,
  uris: string[],
): Promise<Map<string, Target>> {
  const targets = new Map<string, Target>();
  const add = (source: Source, server: Server): Target =>
    targets.get(source.id) ??
    (targets.set(source.id, { source, server, shown: new Map() }).get(source.id) as Target);
  for (const uri of uris) {
    const route = await routeResource(context, endpoint, uri);
    if (!("refusal" in route)) add(route.source, route.server).shown.set(route.uri, uri);
  }
  for (const source of heldSources(await viewOf(context, endpoint))) {
    const announces =
      declared(source, "logging") || Object.keys(LISTS).some((list) => declared(source, list)?.listChanged);
    if (source.server && announces) add(source, source.server);
  }
  for (const [id, { server }] of targets) {
    const credential = grantableOf(server);
    if (credential && !(await mayUseCredential(context, credential))) targets.delete(id);
  }
  return new Map([...targets].slice(0, MAX_WATCHED));
}

/** A watch lasts as long as its key. Between a 2025 client and server, subscribing needs no new one. */
function watchKey(context: Context, { client, modern }: McpRequest, { server, shown }: Target): string {
  const version = server.listing?.protocolVersion;
  const uris = modern || version === MODERN ? [...shown.keys()] : [];
  return JSON.stringify([sessionName(context, server, client.capabilities), version, uris]);
}

/** Serves a client's stream until it goes, or its caller may no longer have one. */
export async function keepInformed(arrived: Context, request: McpRequest, listener: Listener): Promise<void> {
  const { platform, caller } = arrived;
  const { channel } = request;
  const ended = Promise.withResolvers<void>();
  const stream = new AbortController();
  const watches = new Map<string, AbortController>();
  let targets = new Map<string, Target>();
  const end = (): void => ended.resolve();
  let queue = Promise.resolve();
  /** One thing at a time, so that notices keep their order. After a failure the client reconnects, if it may. */
  const inTurn = (work: () => Promise<void>): void => {
    queue = queue
      .then(() => (stream.signal.aborted ? undefined : work()))
      .catch((error) => ended.reject(toFailure(error)));
  };

  async function pass(serverId: string, { method, params }: JsonObject): Promise<void> {
    const target = targets.get(serverId);
    // Announcements of changes can be lost, so the right to hear is checked each time.
    const context = await openContext(arrived);
    if (!target || !heldSources(await viewOf(context, request.endpoint)).some(({ id }) => id === serverId))
      return;
    const { server, shown } = target;
    const { uri, level } = asObject(params);
    if (LIST_CHANGED.test(String(method))) resync(context, server);
    else if (method === "notifications/resources/updated") {
      const known = shown.get(String(uri));
      if (known) listener.notify(method, { ...asObject(params), _meta: undefined, uri: known });
    } else if (!request.modern && method === "notifications/message") {
      if (passes(level, await thresholdOf(context, request))) listener.notify(method, asObject(params));
    } else if (!request.modern && method === "notifications/elicitation/complete") {
      listener.notify(method, asObject(params));
    }
  }

  function start(context: Context, key: string, { source: { id }, server }: Target): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    const { promise, resolve: settled } = Promise.withResolvers<void>();
    watches.set(key, controller);
    const hear = (message: JsonObject): void => inTurn(() => pass(id, message));
    const uris = (): string[] => [...(targets.get(id)?.shown.keys() ?? [])];
    watchServer({ context, request, server, uris, signal, hear, settled, onLost: end }).catch(end);
    return promise;
  }

  async function review(): Promise<void> {
    const context = await openContext(arrived, "latest");
    await announceLists(context, request, listener);
    targets = await targetsOf(context, request, await listener.uris());
    if (stream.signal.aborted) return;
    const wanted = new Map(targets.values().map((target) => [watchKey(context, request, target), target]));
    const started = [...wanted]
      .filter(([key]) => !watches.has(key))
      .map(([key, target]) => start(context, key, target));
    if (started.length > 0) await Promise.race([Promise.all(started), scheduler.wait(SETTLE_MS)]);
    // Only now, so that nothing falls between a watch and the one that replaces it.
    for (const [key, controller] of watches) {
      if (wanted.has(key)) continue;
      controller.abort();
      watches.delete(key);
    }
    await listener.reviewed([...targets.values()].flatMap(({ shown }) => [...shown.values()]));
  }

  let due = false;
  const reviewSoon = (): void => {
    if (due) return;
    due = true;
    inTurn(() => {
      due = false;
      return review();
    });
  };
  const expiry =
    caller.expiresAt === null
      ? undefined
      : setTimeout(end, Math.min(caller.expiresAt - Date.now(), MAX_DELAY_MS));
  channel.onClose = end;
  try {
    const boards = [caller.workspace.id, null].map((id) => changeBoard(platform, id));
    await Promise.all([
      ...boards.map((board) => subscribe(board, CHANGES, stream.signal, reviewSoon, end)),
      listener.alsoOn?.(stream.signal, reviewSoon, end),
    ]);
    reviewSoon();
    if (!channel.closed) await ended.promise;
  } finally {
    clearTimeout(expiry);
    stream.abort();
    for (const controller of watches.values()) controller.abort();
  }
}
