import { type Received, serve, type TestServer } from "../http/serve.ts";
import { httpSse, sessions, stateless } from "./legacy.ts";
import { modern } from "./modern.ts";
import { type Offer, sampleTools } from "./tools.ts";

const kinds = { stateless, sessions, "http+sse": httpSse, modern };

export interface Message {
  id?: unknown;
  method: string;
  params: Record<string, unknown>;
}

/** Answers in the SDK's place. Returning nothing lets the SDK answer. */
type Script = (message: Message, received: Received) => Response | undefined | Promise<Response | undefined>;

interface Behaviour extends Offer {
  /** Requests that it turns down get a 401. */
  accepts?(received: Received): boolean;
  /** By JSON-RPC method, or `*` for every request: for what no SDK would send. */
  script: Record<string, Script>;
}

export interface UpstreamOptions extends Partial<Behaviour> {
  /** `modern` is 2026-07-28 alone, on SDK 2.x; the rest are on 1.x. The default is `stateless`. */
  kind?: keyof typeof kinds;
  /** The default is `json`, in which the 1.x SDK sends nothing but the result. */
  reply?: "json" | "sse";
}

/** `tools`, `accepts` and `script` may be changed while it runs. */
export interface Upstream extends Behaviour, TestServer {
  /** The requests that carried this JSON-RPC method. */
  received(method: string): (Received & { message: Message })[];
  /** Forgets every session. */
  restart(): void;
}

/** A real MCP server on loopback, from Node or from inside workerd. Its `url` is the MCP endpoint. */
export async function startUpstream(options: UpstreamOptions = {}): Promise<Upstream> {
  const { kind = "stateless", reply = "json", ...chosen } = options;
  const behaviour: Behaviour = { tools: sampleTools(), script: {}, ...chosen };
  const boot = () => kinds[kind](behaviour, reply === "json");
  let sdk = boot();

  const server = await serve(async (request, received) => {
    if (behaviour.accepts?.(received) === false) return new Response("Unauthorized", { status: 401 });
    const message = readMessage(received);
    const script = behaviour.script[message.method] ?? behaviour.script["*"];
    return (await script?.(message, received)) ?? sdk(request);
  });

  return Object.assign(behaviour, server, {
    url: `${server.url}/${kind === "http+sse" ? "sse" : "mcp"}`,
    received: (method: string) =>
      server.requests
        .map((received) => ({ ...received, message: readMessage(received) }))
        .filter(({ message }) => message.method === method),
    restart() {
      sdk = boot();
    },
  });
}

/** The text of the response to `message`. A string is taken as the result's JSON and sent untouched. */
export function resultText({ id }: Message, result: string | object): string {
  const json = typeof result === "string" ? result : JSON.stringify(result);
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${json}}`;
}

export const resultReply = (message: Message, result: string | object): Response =>
  new Response(resultText(message, result), { headers: { "content-type": "application/json" } });

function readMessage({ body }: Received): Message {
  // Integers too large for a number keep their digits when they are written out again.
  const exact = (_key: string, value: unknown, { source }: { source: string }) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value;
  return { method: "", params: {}, ...(body ? JSON.parse(body, exact) : {}) };
}
