import { Failure } from "../../core/failure.ts";
import type { Platform } from "../../core/platform.ts";
import type { Channel, Reply, RequestId } from "../../core/protocol/rpc.ts";
import { adviceFor } from "../http.ts";

/** A client that has gone shows only at the next write, so this is also how soon its call is cancelled. */
const KEEP_ALIVE_MS = 2000;
const JSON_HEADERS = { "content-type": "application/json" };
const SSE_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

const encoder = new TextEncoder();

const resultPrefix = (id: RequestId | null): string =>
  `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`;

export function serialise(id: RequestId | null, reply: Exclude<Reply, { piped: unknown }>): string {
  if ("error" in reply) return JSON.stringify({ jsonrpc: "2.0", id, error: reply.error });
  return `${resultPrefix(id)}${"prepared" in reply ? reply.prepared : JSON.stringify(reply.result)}}`;
}

export function jsonResponse(text: string, status = 200, headers?: Record<string, string>): Response {
  if (status === 200 && !headers) return new Response(text, { headers: JSON_HEADERS });
  return new Response(text, { status, headers: { ...JSON_HEADERS, ...adviceFor(status), ...headers } });
}

export interface Asker {
  id: RequestId;
  modern: boolean;
  acceptsEvents: boolean;
  headers?: Record<string, string>;
}

/**
 * Answers one request. A prompt reply goes out as JSON. The response turns into an event stream when something has
 * to go ahead of the reply, when the call is silent for a while, or when the result is too large to hold.
 */
export function respond(
  platform: Platform,
  asker: Asker,
  work: (channel: Channel) => Promise<Reply>,
): Promise<Response> {
  const { id, acceptsEvents, headers } = asker;
  const response = Promise.withResolvers<Response>();
  let writer: WritableStreamDefaultWriter<Uint8Array> | undefined;
  let piping = false;
  let gone = false;

  async function write(text: string): Promise<void> {
    if (!writer) {
      const { readable, writable } = new IdentityTransformStream();
      writer = writable.getWriter();
      response.resolve(
        new Response(readable, { headers: { ...(acceptsEvents ? SSE_HEADERS : JSON_HEADERS), ...headers } }),
      );
    }
    try {
      await writer.write(encoder.encode(text));
    } catch {
      gone = true;
      channel.onClose?.();
    }
  }

  async function pipe(result: AsyncIterable<string>): Promise<void> {
    piping = true;
    await write((acceptsEvents ? "data: " : "") + resultPrefix(id));
    for await (const text of result) {
      if (gone) throw new Failure("cancelled", "The client went away during the answer.");
      // In JSON a line break can only be white space, and here it would end the event's data.
      if (text) await write(acceptsEvents ? text.replace(/[\r\n]/g, "") : text);
    }
    await write(acceptsEvents ? "}\n\n" : "}");
  }

  const canInterject = (): boolean => acceptsEvents && !piping;
  const channel: Channel = {
    send: (message) => void (canInterject() && write(`data: ${JSON.stringify(message)}\n\n`)),
    pipe,
  };
  const keepAlive = setInterval(() => canInterject() && write(": keep-alive\n\n"), KEEP_ALIVE_MS);

  async function finish(reply: Reply): Promise<void> {
    clearInterval(keepAlive);
    if (!("piped" in reply)) {
      const text = serialise(id, reply);
      if (!writer) return response.resolve(jsonResponse(text, statusOf(reply, asker), headers));
      // Half a JSON body cannot be taken back. Half an event can: clients skip one whose type they do not know.
      if (!acceptsEvents) return writer.abort(new Error("The result was cut short")).catch(() => {});
      await write(`${piping ? "\nevent: abandoned\n\n" : ""}data: ${text}\n\n`);
    }
    await writer?.close().catch(() => {});
  }

  // The work must outlive a client that disconnects, or its audit row and its cancellation would be skipped.
  platform.defer(work(channel).then(finish).catch(response.reject));
  return response.promise;
}

/** An upstream's 4xx means the same to a 2026 client, but a 2025 one would take it for the loss of its session. */
function statusOf(reply: Reply, { modern }: Asker): number {
  const status = ("error" in reply && reply.status) || 200;
  return modern || status === 401 || status === 503 ? status : 200;
}
