import type { Context } from "../calls/context.ts";
import type { JsonObject } from "../json.ts";
import type { RpcRequest } from "../protocol/envelope.ts";
import type { Channel, Reply } from "../protocol/rpc.ts";

/** Which of the gateway's faces a URL shows. */
export interface Endpoint {
  /** On `/mcp-proxy/<server>`, the one server that is served, under its own names. */
  server: string | null;
  /** With `?tools=search`, three tools stand in for the list. */
  search?: boolean;
}

/** What a client has said of itself. None of it is trusted with anything but the client's own experience. */
export interface ClientProfile {
  name: string | null;
  /** Those of its capabilities that the gateway can relay. */
  capabilities: JsonObject;
}

export interface McpRequest extends Omit<RpcRequest, "kind"> {
  endpoint: Endpoint;
  client: ClientProfile;
  headers: Pick<Headers, "get">;
  channel: Channel;
  /** Set on a call that came inside `call_tool`, whose client could not mirror its arguments into headers. */
  wrapped?: true;
  /** Changes the JSON text of a result that is too large to hold, on its way to the channel. */
  editLarge?(result: AsyncIterable<string>): AsyncIterable<string>;
}

export type Method = (context: Context, request: McpRequest) => Reply | Promise<Reply>;

const COMPLETE = { resultType: "complete" };
/** What a caller sees depends on grants that can change at any moment. */
const UNCACHED = { ...COMPLETE, ttlMs: 0, cacheScope: "private" };
const CACHEABLE = /^server\/discover$|\/list$|^resources\/read$/;

/** The members that 2026-07-28 requires in this request's result. */
export function requiredMembers({
  modern,
  method,
}: Pick<McpRequest, "modern" | "method">): JsonObject | undefined {
  if (!modern) return undefined;
  return CACHEABLE.test(method) ? UNCACHED : COMPLETE;
}

/** A reply of the gateway's own, in the request's generation. */
export function ownResult(
  request: Pick<McpRequest, "modern" | "method">,
  result: JsonObject,
): { result: JsonObject } {
  return { result: { ...result, ...requiredMembers(request) } };
}
