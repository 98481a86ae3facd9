import type { Listener } from "./listen.ts";

export interface Received {
  method: string;
  url: URL;
  /** By lower-case name. */
  headers: Record<string, string>;
  /** The body exactly as it was sent. */
  body: string;
  /** Aborts if the client disconnects before the answer is complete. */
  signal: AbortSignal;
}

export interface TestServer extends Listener {
  requests: Received[];
}

/**
 * A real HTTP server on loopback that records its requests, from Node or from inside workerd. The handler is an
 * ordinary closure in both. To drop the connection, answer `Response.error()`.
 */
export async function serve(
  handler: (request: Request, received: Received) => Response | Promise<Response>,
): Promise<TestServer> {
  const inWorkerd = navigator.userAgent === "Cloudflare-Workers";
  const { listen } = await (inWorkerd ? import("./tunnel-client.ts") : import("./listen.ts"));
  const requests: Received[] = [];
  const listener = await listen(async (request) => {
    const { method, url, headers, signal } = request;
    const body = new TextDecoder().decode(await request.clone().arrayBuffer());
    const received = { method, url: new URL(url), headers: Object.fromEntries(headers), body, signal };
    requests.push(received);
    try {
      return await handler(request, received);
    } catch (error) {
      console.error(`A test server's handler failed on ${method} ${url}`, error);
      return new Response(String(error), { status: 500 });
    }
  });
  return { ...listener, requests };
}
