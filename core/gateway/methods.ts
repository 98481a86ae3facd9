import type { Context } from "../calls/context.ts";
import { type Failure, toFailure } from "../failure.ts";
import { type ErrorReply, type Reply, RPC, rpcError } from "../protocol/rpc.ts";
import { complete } from "./completion.ts";
import { discover, initialize } from "./handshake.ts";
import { setLevel } from "./live/logging.ts";
import { listen, subscribeToResource, unsubscribeFromResource } from "./live/subscriptions.ts";
import { getPrompt, listPrompts } from "./prompts.ts";
import type { McpRequest, Method } from "./request.ts";
import { listResources, listTemplates } from "./resources/list.ts";
import { readResource } from "./resources/read.ts";
import { callToolByMode, listToolsByMode } from "./search/mode.ts";

const BOTH_GENERATIONS: [string, Method][] = [
  ["tools/list", listToolsByMode],
  ["tools/call", callToolByMode],
  ["prompts/list", listPrompts],
  ["prompts/get", getPrompt],
  ["resources/list", listResources],
  ["resources/templates/list", listTemplates],
  ["resources/read", readResource],
  ["completion/complete", complete],
];
const LEGACY_METHODS = new Map([
  ...BOTH_GENERATIONS,
  ["initialize", initialize],
  ["ping", () => ({ result: {} })],
  ["logging/setLevel", setLevel],
  ["resources/subscribe", subscribeToResource],
  ["resources/unsubscribe", unsubscribeFromResource],
]);
const MODERN_METHODS = new Map([
  ...BOTH_GENERATIONS,
  ["server/discover", discover],
  ["subscriptions/listen", listen],
]);

/** A failure as a JSON-RPC error. Only trouble with the gateway itself shows in the HTTP status. */
export function errorReply(failure: Failure): ErrorReply {
  const { code, message, status } = failure;
  if (code === "unknown_name" || code === "invalid_input" || code === "invalid_request_state")
    return rpcError(RPC.invalidParams, message);
  const own = code === "unauthenticated" || code === "unavailable";
  return rpcError(RPC.internalError, message, own ? status : undefined, { code });
}

/** Serves one MCP request of either generation. It never throws. */
export async function serve(context: Context, request: McpRequest): Promise<Reply> {
  const { method, modern } = request;
  const handler = (modern ? MODERN_METHODS : LEGACY_METHODS).get(method);
  if (!handler)
    return rpcError(RPC.methodNotFound, `Method not found: ${method.slice(0, 200)}`, modern ? 404 : 200);
  try {
    return await handler(context, request);
  } catch (error) {
    return errorReply(toFailure(error));
  }
}
