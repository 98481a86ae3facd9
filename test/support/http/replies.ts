const encoder = new TextEncoder();

/** A body sent as exactly these chunks, after which it ends, stays open, or loses its connection. */
export function chunked(
  contentType: string,
  chunks: (string | Uint8Array)[],
  then: "end" | "stay-open" | "drop" = "end",
): Response {
  const rest = [...chunks];
  const source = {
    async pull(controller: ReadableStreamDefaultController) {
      // Without a pause, neighbouring chunks would reach the reader as one.
      await new Promise((resolve) => setTimeout(resolve, 5));
      const chunk = rest.shift();
      if (chunk !== undefined) controller.enqueue(typeof chunk === "string" ? encoder.encode(chunk) : chunk);
      else if (then === "end") controller.close();
      else if (then === "drop") controller.error(new Error("Dropped on purpose"));
    },
  };
  return new Response(new ReadableStream(source), { headers: { "content-type": contentType } });
}

/** A body that begins with `start` and goes on until the reader leaves. */
export function endless(contentType: string, start: string): Response {
  const filler = encoder.encode("x".repeat(256 * 1024));
  const body = new ReadableStream({
    start: (controller) => controller.enqueue(encoder.encode(start)),
    pull: (controller) => controller.enqueue(filler.slice()),
  });
  return new Response(body, { headers: { "content-type": contentType } });
}

/** Accepts the request and never answers. */
export const silence = (): Promise<Response> => new Promise(() => {});

export const html = (status: number, text: string): Response =>
  new Response(`<!doctype html><title>${text}</title><h1>${text}</h1>`, {
    status,
    headers: { "content-type": "text/html" },
  });
