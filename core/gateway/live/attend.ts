// A server may put a question on its session's GET stream although the client declared nothing that could answer it.
// Unless somebody is there to refuse it, the call waits for its time-out.
import { LINGER_MS } from "../../upstream/session.ts";
import type { Link } from "../../upstream/upstream.ts";
import type { RelayedCall } from "./call.ts";
import { keeperOf } from "./held.ts";

/** Only these lead to questions. A client that merely subscribes and listens must keep no object awake. */
export const MAY_ASK = new Set(["tools/call", "prompts/get", "resources/read"]);

const RENEW_AFTER_MS = LINGER_MS / 3;

/** When this isolate last had a session's object read the stream. It is never due again if the server has none. */
const askedAt = new WeakMap<Link, number>();

/** Has the session's object read the stream, for a call that it does not hold. Only a call after a pause has to wait. */
export function attend(call: RelayedCall): Promise<unknown> | undefined {
  const { context, upstream, link } = call;
  const now = Date.now();
  const age = now - (askedAt.get(link) ?? 0);
  if (age < RENEW_AFTER_MS) return undefined;
  const isOpen = age < LINGER_MS;
  if (isOpen) askedAt.set(link, now);
  const asking = keeperOf(call)
    .attend(upstream, link)
    // Few calls are asked anything, so none fails for want of the object.
    .catch(() => true)
    .then((hasStream) => askedAt.set(link, hasStream ? now : Number.POSITIVE_INFINITY));
  context.platform.defer(asking);
  return isOpen ? undefined : asking;
}
