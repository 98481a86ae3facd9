import { createParser } from "eventsource-parser";
import type { Actor, Gateway } from "./actor.ts";

export const GENERATIONS = ["2025-11-25", "2026-07-28"] as const;
export type Generation = (typeof GENERATIONS)[number];

export const CLIENT_INFO = { name: "test-client", version: "1.2.3" };

interface RpcOptions {
  path?: string;
  generation?: Generation;
  /** Sent with every request, over the usual ones. */
  headers?: Record<string, string>;
  capabilities?: object;
}

/** All that an MCP client needs of an actor. */
export type Sender = Pick<Actor, "headers"> & { gateway?: Gateway };

/** A sender that names no gateway is inside workerd, and means the Worker under test. */
export const gatewayOf = async ({ gateway }: Sender): Promise<Gateway> =>
  gateway ?? (await import("./rest.ts")).admin.gateway;

type Params = Record<string, unknown>;

/** JSON-RPC with no SDK in between. Use `JSON.rawJSON` for a number that must keep its digits. */
export function rpcClient(actor: Sender, options: RpcOptions = {}) {
  const { path = "/mcp", generation = "2025-11-25", capabilities = {} } = options;
  const modern = generation === "2026-07-28";
  const sessionHeaders: Record<string, string> = {};
  let lastId = 0;

  /** Posts any text or message, and leaves the response unread. */
  const post = async (body: string | object, headers: Record<string, string> = {}, signal?: AbortSignal) =>
    (await gatewayOf(actor)).fetch(path, {
      method: "POST",
      signal,
      body: typeof body === "string" ? body : JSON.stringify(body),
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": generation,
        ...actor.headers,
        ...sessionHeaders,
        ...headers,
        ...options.headers,
      },
    });

  /** Sends a well-formed request of this generation, and leaves the response unread. */
  function send(method: string, params: Params = {}, extra: { id?: unknown; signal?: AbortSignal } = {}) {
    const message = { jsonrpc: "2.0", id: extra.id ?? ++lastId, method, params };
    if (!modern) return post(message, {}, extra.signal);
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": generation,
      "io.modelcontextprotocol/clientCapabilities": capabilities,
      "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
      ...(params._meta as object),
    };
    const name = params.name ?? params.uri;
    const headers = { "mcp-method": method, ...(typeof name === "string" && { "mcp-name": name }) };
    return post({ ...message, params: { ...params, _meta } }, headers, extra.signal);
  }

  const request = async (...args: Parameters<typeof send>) => readReply(await send(...args));

  return {
    post,
    send,
    request,
    call: (name: string, args: unknown = {}) => request("tools/call", { name, arguments: args }),
    /** The 2025 handshake. Later requests carry the session id, if it gave one. */
    async initialize() {
      const params = { protocolVersion: generation, capabilities, clientInfo: CLIENT_INFO };
      const reply = await request("initialize", params);
      const id = reply.headers.get("mcp-session-id");
      if (id) sessionHeaders["mcp-session-id"] = id;
      await post({ jsonrpc: "2.0", method: "notifications/initialized" });
      return reply;
    },
    /** Opens the GET stream of a 2025 session. */
    openStream: async (signal?: AbortSignal) =>
      (await gatewayOf(actor)).fetch(path, {
        signal,
        headers: { accept: "text/event-stream", ...actor.headers, ...sessionHeaders },
      }),
    /** The names of the listed tools that start with `prefix`. */
    async toolNames(prefix = ""): Promise<string[]> {
      const { result, raw } = await request("tools/list");
      if (!result) throw new Error(`tools/list failed: ${raw}`);
      return result.tools.map(({ name }) => name).filter((name) => name.startsWith(prefix));
    },
  };
}

/** Reads a JSON or SSE response to its end. `text` is the first text block of a tool's result. */
export async function readReply(response: Response) {
  const { status, headers } = response;
  const raw = await response.text();
  const messages = [];
  if (headers.get("content-type")?.includes("text/event-stream")) {
    const onEvent = ({ event = "message", data }) =>
      event === "message" && data && messages.push(JSON.parse(data));
    createParser({ onEvent }).feed(raw);
  } else if (headers.get("content-type")?.includes("json")) messages.push(JSON.parse(raw));
  const { id, result, error } = messages.findLast((message) => !message.method) ?? {};
  return { status, headers, raw, messages, id, result, error, text: result?.content?.[0]?.text };
}
