import { Buffer } from "node:buffer";
import { inject } from "vitest";
import { openChannel } from "./channel.ts";
import type { Handler, Listener } from "./listen.ts";

interface Exchange {
  disconnect: AbortController;
  reader?: ReadableStreamDefaultReader<Uint8Array>;
}

const tunnels = new Set<() => Promise<void>>();

/** `listen` for tests inside workerd: the port is Node's (`tunnel-server.ts`), the handler runs here. */
export async function listen(handler: Handler): Promise<Listener> {
  const socket = new WebSocket(inject("tunnelUrl"));
  const exchanges = new Map<string, Exchange>();

  const call = openChannel(socket, {
    async request(id: string, url: string, method: string, headers: [string, string][], base64: string) {
      const exchange: Exchange = { disconnect: new AbortController() };
      exchanges.set(id, exchange);
      const body = base64 ? Buffer.from(base64, "base64") : null;
      const response = await handler(
        new Request(url, { method, headers, body, signal: exchange.disconnect.signal }),
      );
      exchange.reader = response.body?.getReader();
      if (!exchange.reader) exchanges.delete(id);
      return { status: response.status, headers: [...response.headers], hasBody: !!exchange.reader };
    },
    async read(id: string) {
      const chunk = await exchanges.get(id)?.reader?.read();
      if (chunk?.value) return Buffer.from(chunk.value).toString("base64");
      exchanges.delete(id);
      return null;
    },
    async disconnect(id: string) {
      const exchange = exchanges.get(id);
      exchanges.delete(id);
      exchange?.disconnect.abort();
      await exchange?.reader?.cancel();
    },
  });

  await new Promise((resolve, reject) => {
    socket.addEventListener("open", resolve);
    socket.addEventListener("error", reject);
  });
  tunnels.add(async () => {
    await call("stop");
    await call("start");
    socket.close();
  });
  return { url: await call<string>("url"), start: () => call("start"), stop: () => call("stop") };
}

/** Ends the open exchanges of every server started so far, which answer 410 from then on. */
export async function closeTunnels(): Promise<void> {
  await Promise.allSettled([...tunnels].map((close) => close()));
  tunnels.clear();
}
