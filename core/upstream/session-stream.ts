import type { JsonObject } from "../json.ts";
import { getStream } from "./post.ts";
import { hearStream, streamIn } from "./standalone.ts";
import type { Link, Upstream } from "./upstream.ts";

/** Some servers send a stream's headers only with its first event. */
export const STREAM_OPENS_MS = 500;
const OPEN_ELSEWHERE = 409;

/** `status` is what the server answered if it did not open the stream. */
interface Attempt {
  sessionId: string | null;
  controller: AbortController;
  ready: Promise<unknown>;
  status?: number;
}

interface Owner {
  hear(upstream: Upstream, link: Link, message: JsonObject): Promise<void>;
  /** Whether a call is waiting on the stream. */
  isBusy(): boolean;
  /** Whether a client is listening, which may have the stream open itself. */
  isWatched(): boolean;
}

/** A session's GET stream, as its object reads it. A server drops what it sends while nobody does. */
export interface SessionStream {
  /** Sees to it that somebody reads the stream, and returns once that is so or has been waited for long enough. */
  open(upstream: Upstream, link: Link): Promise<unknown>;
  /** Whether the server has said that it has no such stream. */
  isLacking(): boolean;
  /** Takes the stream over, if a call needs it, from a client that has left. */
  reclaim(): void;
  /** Says whether the stream was being read here. */
  close(): boolean;
}

export function sessionStream(owner: Owner): SessionStream {
  let current: Attempt | undefined;
  let reopen: (() => void) | undefined;

  async function ended(attempt: Attempt): Promise<void> {
    // A refusal is remembered, unless a renewed token could change it.
    if (current !== attempt || (attempt.status && attempt.status !== 401)) return;
    current = undefined;
    await scheduler.wait(STREAM_OPENS_MS);
    if (owner.isBusy() && !attempt.status) reopen?.();
  }

  function open(upstream: Upstream, link: Link): Promise<unknown> {
    reopen = () => open(upstream, link);
    const abandoned = current?.status === OPEN_ELSEWHERE && !owner.isWatched();
    if (current?.sessionId === link.sessionId && !abandoned) return current.ready;

    current?.controller.abort();
    const controller = new AbortController();
    const opening = getStream(upstream, link, controller.signal).then(async (response) => {
      const body = await streamIn(upstream, response);
      if (typeof body !== "number") return body;
      attempt.status = body;
      return undefined;
    });
    const ready = Promise.race([opening.catch(() => {}), scheduler.wait(STREAM_OPENS_MS)]);
    const attempt: Attempt = { sessionId: link.sessionId, controller, ready };
    current = attempt;
    opening
      .then((body) => body && hearStream(upstream, body, (message) => owner.hear(upstream, link, message)))
      .catch(() => {})
      .then(() => ended(attempt));
    return ready;
  }

  return {
    open,
    isLacking: () => current?.status === 405,
    reclaim() {
      if (current?.status === OPEN_ELSEWHERE) current = undefined;
      if (owner.isBusy()) reopen?.();
    },
    close() {
      const wasReading = current !== undefined && !current.status;
      current?.controller.abort();
      current = reopen = undefined;
      return wasReading;
    },
  };
}
