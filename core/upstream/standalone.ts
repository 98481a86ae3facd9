// A 2025 server sends what belongs to no request, and often more, on a stream that the client opens with GET.
import type { JsonObject } from "../json.ts";
import { parseMessages } from "./answer.ts";
import { type Body, isEventStream, MAX_WHOLE_MESSAGE, readBody, readMessage, tooLarge } from "./body.ts";
import { masked } from "./mask.ts";
import type { Upstream } from "./upstream.ts";

/** The stream, unmasked, or the status that the server gave instead. 409 means that it is open elsewhere. */
export async function streamIn(upstream: Upstream, response: Response): Promise<Body | number> {
  if (response.ok && isEventStream(response))
    return readBody({ ...upstream, mask: undefined }, response, { maxBytes: Number.POSITIVE_INFINITY });
  await response.body?.cancel();
  return response.status;
}

/** Hands over each message on a lasting stream, with the credential masked, until the stream ends. */
export async function hearStream(
  upstream: Upstream,
  body: Body,
  hear: (message: JsonObject, text: string) => void | Promise<void>,
): Promise<void> {
  for (;;) {
    const read = await readMessage(body, MAX_WHOLE_MESSAGE);
    if (!read) return;
    if (!read.type) throw tooLarge(upstream);
    const text = masked(read.text, upstream.mask);
    const messages = (read.type === "message" && parseMessages(text)) || [];
    const isBatch = text.trimStart().startsWith("[");
    for (const message of messages) await hear(message, isBatch ? JSON.stringify(message) : text);
  }
}
