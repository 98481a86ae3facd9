// A 2025 client's cancellations and answers come in POSTs of their own, which may land on any isolate.
import type { Context } from "../../calls/context.ts";
import { type Switchboard, subscribe } from "../../calls/switchboard.ts";
import { digest } from "../../ids.ts";
import type { Envelope } from "../../protocol/envelope.ts";
import type { RequestId } from "../../protocol/rpc.ts";

type HeaderSource = Pick<Headers, "get">;

const MAX_REASON_LENGTH = 200;

/** Its name holds the caller and the session, so that nobody else can cancel a call or answer its questions. */
export function mailboxOf({ platform, caller }: Context, headers: HeaderSource): Switchboard {
  const session = headers.get("mcp-session-id");
  return platform.switchboard(`client ${digest(`${caller.workspace.id} ${caller.id} ${session}`)}`);
}

export const answerTopic = (id: unknown): string => `answer ${digest(JSON.stringify(id))}`;
const cancelTopic = (id: unknown): string => `cancel ${digest(JSON.stringify(id))}`;

/** Passes a client's notification or response on to the call that it is for. */
export async function deliver(context: Context, headers: HeaderSource, envelope: Envelope): Promise<void> {
  if (envelope.kind === "response")
    await mailboxOf(context, headers).publish(answerTopic(envelope.id), JSON.stringify(envelope.message));
  if (envelope.kind !== "notification" || envelope.method !== "notifications/cancelled") return;
  const { requestId, reason } = envelope.params;
  if (requestId === undefined) return;
  const said = typeof reason === "string" ? `: ${reason.slice(0, MAX_REASON_LENGTH).toWellFormed()}` : ".";
  const cancellation = { at: Date.now(), reason: `The client cancelled the call${said}` };
  // A call listens only once it has lasted a while, so the cancellation may have to wait for it.
  await mailboxOf(context, headers).publish(cancelTopic(requestId), JSON.stringify(cancellation), true);
}

/** How a call that starts now can listen for its cancellation, should it last. */
export function cancellationOf(
  context: Context,
  headers: HeaderSource,
  id: RequestId,
): (signal: AbortSignal, cancel: (reason: string) => void) => Promise<void> {
  const startedAt = Date.now();
  return (signal, cancel) =>
    subscribe(mailboxOf(context, headers), cancelTopic(id), signal, (message) => {
      const { at, reason } = JSON.parse(message);
      // A session never uses an id twice. Without one, an earlier cancellation was for another client's call.
      if (at >= startedAt || headers.get("mcp-session-id")) cancel(reason);
    });
}
