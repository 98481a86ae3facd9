import { isObject } from "../../json.ts";
import { MODERN } from "../../protocol/revisions.ts";
import { RPC, type RpcError } from "../../protocol/rpc.ts";
import type { Answer } from "../../upstream/exchange.ts";
import type { RelayedCall } from "./call.ts";

/** 2026-07-28 retired one code, and keeps a range that 2025 servers were free to use for meanings of its own. */
function modernError(error: RpcError): RpcError {
  const { code, data } = error;
  if (code === RPC.legacyNotFound) return { ...error, code: RPC.invalidParams };
  if (code > RPC.headerMismatch || code < -32099) return error;
  const details = isObject(data) ? data : { data };
  return { ...error, code: RPC.internalError, data: { ...details, upstream_code: code } };
}

/** Changes what the client's generation would reject in an answer from the other. */
export function inClientsGeneration({ request, link }: RelayedCall, answer: Answer): Answer {
  if (request.modern === (link.version === MODERN)) return answer;
  if ("error" in answer) return request.modern ? { ...answer, error: modernError(answer.error) } : answer;
  if (request.modern || !("result" in answer)) return answer;
  const { structuredContent: value, content } = answer.result;
  if (value === undefined || isObject(value)) return answer;
  const blocks =
    Array.isArray(content) && content.length > 0 ? content : [{ type: "text", text: JSON.stringify(value) }];
  return { result: { ...answer.result, content: blocks, structuredContent: { result: value } } };
}
