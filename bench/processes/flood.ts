// An MCP server whose one tool sends without end, and the callers of that tool. Both are kept out of the process that
// measures, since pouring and draining a flood would delay its clock too.
import { createServer, type ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { request } from "undici";
import { type Calling, FLOODS } from "../floods.ts";
import { drive } from "../load.ts";

interface Message {
  id?: number;
  method: string;
  params: { protocolVersion: string; arguments: { flood: string } };
}

let poured = 0;

function* endless(start: string, piece: string): Generator<Buffer> {
  yield Buffer.from(start);
  for (const chunk = Buffer.from(piece.repeat(Math.ceil(65_536 / piece.length))); ; poured += chunk.length)
    yield chunk;
}

async function answer({ id, method, params }: Message, response: ServerResponse): Promise<unknown> {
  if (id === undefined) return response.writeHead(202).end();
  const flood = method === "tools/call" && FLOODS[params.arguments.flood];
  response.setHeader("content-type", flood ? flood.type : "application/json");
  if (flood) return pipeline(Readable.from(endless(flood.start, flood.piece)), response).catch(() => {});
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "flood", version: "1.0.0" },
    },
    "tools/list": { tools: [{ name: "pour", inputSchema: { type: "object" } }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  return response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}

/** Gives the bytes that the server has sent meanwhile. */
async function keepCalling({ url, key, flood, callers, seconds }: Calling): Promise<number> {
  const headers = {
    authorization: `Bearer ${key}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const params = { name: "flood__pour", arguments: { flood } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const signal = AbortSignal.timeout(seconds * 1000);
  const call = (): Promise<void> =>
    request(url, { method: "POST", headers, body, signal })
      .then((reply) =>
        pipeline(reply.body, async (chunks) => {
          for await (const _ of chunks);
        }),
      )
      .catch(() => {});
  poured = 0;
  await drive(Array(callers).fill(call), seconds);
  return poured;
}

createServer({ keepAliveTimeout: 0 }, async (incoming, response) => {
  if (incoming.method !== "POST") return response.writeHead(405).end();
  const message = await json(incoming).catch(() => ({}));
  if (incoming.url === "/mcp") return answer(message as Message, response);
  return response.end(`${await keepCalling(message as Calling)}`);
}).listen(0, "127.0.0.1");
