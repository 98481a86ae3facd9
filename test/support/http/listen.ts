import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";

/** `Response.error()`, or a body that fails, drops the connection. `request.signal` tells of a disconnect. */
export type Handler = (request: Request) => Response | Promise<Response>;

export interface Listener {
  /** The origin, such as `http://127.0.0.1:41234`. */
  url: string;
  /** Drops open connections and refuses new ones. */
  stop(): Promise<void>;
  /** Listens again, on the same port. */
  start(): Promise<void>;
}

/** Serves a handler from Node on a free loopback port, writing each chunk of a body as it comes. */
export async function listen(handler: Handler): Promise<Listener> {
  // An idle connection is never closed from this side, where it could race with a client reusing it.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    answer(handler, incoming, outgoing).catch(() => outgoing.destroy());
  });
  server.unref().on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://127.0.0.1:${port}`,
    async start() {
      if (!server.listening) await once(server.listen(port, "127.0.0.1"), "listening");
    },
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

async function answer(handler: Handler, incoming: IncomingMessage, outgoing: ServerResponse) {
  const disconnect = new AbortController();
  outgoing.on("close", () => outgoing.writableFinished || disconnect.abort());
  const body = await buffer(incoming);
  const request = new Request(`http://${incoming.headers.host}${incoming.url}`, {
    method: incoming.method,
    headers: incoming.headers as Record<string, string>,
    body: body.length > 0 ? body : null,
  });
  // A signal passed to the constructor is followed weakly, and goes quiet once the request is collected.
  const response = await handler(Object.defineProperty(request, "signal", { value: disconnect.signal }));
  if (response.type === "error") return outgoing.destroy();
  outgoing.writeHead(response.status, [...response.headers].flat()).flushHeaders();
  await pipeline(response.body ?? [], outgoing);
}
