// A 2025 server may close a call's stream before it answers, and expect its client to come back for the rest.
import { MODERN } from "../protocol/revisions.ts";
import { type Body, isEventStream, readBody } from "./body.ts";
import { getStream } from "./post.ts";
import type { Link, Upstream } from "./upstream.ts";

/** The wait before coming back, unless the server asks for a longer one. */
const MIN_RETRY_MS = 250;
const MAX_RETRY_MS = 60_000;

/** The rest of a stream that has ended, if the server numbers its events and still has them. Nothing runs again. */
export async function resume(
  upstream: Upstream,
  link: Link,
  { place }: Body,
  signal: AbortSignal,
): Promise<Body | undefined> {
  if (!place?.lastEventId || link.version === MODERN) return undefined;
  await scheduler.wait(Math.min(Math.max(place.retryMs ?? 0, MIN_RETRY_MS), MAX_RETRY_MS), { signal });
  const response = await getStream(upstream, link, signal, place.lastEventId).catch(() => undefined);
  if (response?.ok && isEventStream(response)) {
    const rest = readBody(upstream, response);
    Object.assign(rest.place ?? {}, place);
    return rest;
  }
  await response?.body?.cancel();
  return undefined;
}
