import { EventSourceParserStream } from "eventsource-parser/stream";
import { onTestFinished, vi } from "vitest";

/** Reads an event stream in the background, until it or the test ends. */
export function eventsOf(response: Response) {
  const comments: string[] = [];
  const reader = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream({ onComment: (comment) => comments.push(comment) }))
    .getReader();
  const messages = [];
  const readAll = async () => {
    for (let read = await reader.read(); !read.done; read = await reader.read())
      messages.push(JSON.parse(read.value.data));
  };
  const close = () => reader.cancel().catch(() => {});
  onTestFinished(close);
  const all = (method?: string) => messages.filter((message) => message.method === method);
  return {
    messages,
    comments,
    all,
    close,
    ended: readAll().catch(() => {}),
    /** Waits for a message with this method or, with none, for the response. */
    first: (method?: string) => vi.waitUntil(() => all(method)[0], { timeout: 15_000, interval: 20 }),
  };
}
