import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { openChannel } from "./channel.ts";
import { listen } from "./listen.ts";

/**
 * Code inside workerd cannot listen on a port. This lends it one: each WebSocket gets a loopback port in Node,
 * whose requests are answered by the handler at the socket's other end (`tunnel-client.ts`).
 */
export async function startTunnelServer() {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) => lendPort(socket as unknown as WebSocket));
  await once(server, "listening");
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop() {
      for (const socket of server.clients) socket.terminate();
      server.close();
    },
  };
}

function lendPort(socket: WebSocket) {
  const listener = listen(forward);
  const call = openChannel(socket, {
    url: async () => (await listener).url,
    start: async () => (await listener).start(),
    stop: async () => (await listener).stop(),
  });

  async function forward(request: Request): Promise<Response> {
    // A finished test's servers stay registered and the cron still syncs them. Keeping the port means that
    // those requests never reach whoever would be given it next.
    if (socket.readyState !== 1) return new Response("This test server has finished", { status: 410 });

    const { url, method, headers, signal } = request;
    const id = crypto.randomUUID();
    const body = Buffer.from(await request.arrayBuffer()).toString("base64");
    signal.addEventListener("abort", () => call("disconnect", id).catch(() => {}));
    const head = await call<ResponseInit & { hasBody: boolean }>(
      "request",
      id,
      url,
      method,
      [...headers],
      body,
    );
    if (!head.status) return Response.error();

    // One chunk is fetched at a time, so an endless body is made only as fast as it is read.
    const source = {
      async pull(controller: ReadableStreamDefaultController) {
        const chunk = await call<string | null>("read", id);
        if (chunk === null) controller.close();
        else controller.enqueue(Buffer.from(chunk, "base64"));
      },
    };
    return new Response(head.hasBody ? new ReadableStream(source, { highWaterMark: 0 }) : null, head);
  }
}
