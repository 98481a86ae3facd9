import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport as HttpTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Handler } from "../http/listen.ts";
import { listTools, type Offer, runTool, serverInfo, serverOptions } from "./tools.ts";

async function connect(offer: Offer, transport: Transport) {
  const server = new Server(serverInfo, serverOptions(offer));
  server.setRequestHandler(ListToolsRequestSchema, () => listTools(offer));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    runTool(offer, params, {
      sessionId: extra.sessionId,
      signal: extra.signal,
      meta: params._meta,
      notify: (method, params) => extra.sendNotification({ method, params } as never),
      context: extra,
      server,
    }),
  );
  offer.extend?.(server);
  await server.connect(transport);
}

export function stateless(offer: Offer, enableJsonResponse: boolean): Handler {
  return async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const transport = new HttpTransport({ enableJsonResponse });
    await connect(offer, transport);
    return transport.handleRequest(request);
  };
}

export function sessions(offer: Offer, enableJsonResponse: boolean): Handler {
  const open = new Map<string, HttpTransport>();
  return async (request) => {
    const id = request.headers.get("mcp-session-id");
    if (id) return open.get(id)?.handleRequest(request) ?? new Response("No such session", { status: 404 });
    const transport: HttpTransport = new HttpTransport({
      enableJsonResponse,
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => void open.set(id, transport),
      onsessionclosed: (id) => void open.delete(id),
    });
    await connect(offer, transport);
    return transport.handleRequest(request);
  };
}

/** HTTP+SSE of 2024-11-05. The SDK's transport for it needs Node's own response objects, hence this one. */
export function httpSse(offer: Offer): Handler {
  const open = new Map<string | null, Transport>();
  return async (request) => {
    const url = new URL(request.url);
    if (url.pathname === "/messages") {
      const transport = open.get(url.searchParams.get("session"));
      transport?.onmessage?.(await request.json());
      return new Response(null, { status: transport ? 202 : 404 });
    }
    if (request.method !== "GET") return new Response(null, { status: 405 });

    const sessionId = crypto.randomUUID();
    const { readable, writable } = new TransformStream<string, string>();
    const writer = writable.getWriter();
    const emit = async (event: string, data: string) => {
      writer.write(`event: ${event}\ndata: ${data}\n\n`).catch(() => {});
    };
    const transport: Transport = {
      sessionId,
      start: () => emit("endpoint", `/messages?session=${sessionId}`),
      send: (message) => emit("message", JSON.stringify(message)),
      close: () => writer.close(),
    };
    open.set(sessionId, transport);
    request.signal.addEventListener("abort", () => {
      open.delete(sessionId);
      transport.onclose?.();
    });
    await connect(offer, transport);
    const headers = { "content-type": "text/event-stream" };
    return new Response(readable.pipeThrough(new TextEncoderStream()), { headers });
  };
}
