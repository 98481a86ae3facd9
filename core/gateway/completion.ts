import type { Context } from "../calls/context.ts";
import { type Call, travel } from "../calls/road.ts";
import { asObject, type JsonObject } from "../json.ts";
import { RPC, rpcError } from "../protocol/rpc.ts";
import type { Server } from "../registry/servers.ts";
import type { Answer } from "../upstream/exchange.ts";
import { resolvePrompt } from "./prompts.ts";
import { relay } from "./relay.ts";
import { type McpRequest, type Method, ownResult } from "./request.ts";
import { resolveResource } from "./resources/read.ts";

/** `ownName` holds the member of the reference that names the prompt or template, as the server knows it. */
async function relayCompletion(
  context: Context,
  request: McpRequest,
  server: Server,
  ownName: JsonObject,
): Promise<Answer> {
  const { params, endpoint } = request;
  const answer = await relay(context, server, request, {
    ...params,
    ref: { ...asObject(params.ref), ...ownName },
  });
  // A shared endpoint declares completion if any of its servers has it, so the others must have an answer too.
  const lacking = "error" in answer && answer.error.code === RPC.methodNotFound && endpoint.server === null;
  return lacking ? ownResult(request, { completion: { values: [] } }) : answer;
}

function resolverFor(request: McpRequest): Call<Answer>["resolve"] | undefined {
  const { type, name, uri } = asObject(request.params.ref);
  if (type === "ref/prompt" && typeof name === "string") {
    return (context) =>
      resolvePrompt(context, request, name, (current, prompt) =>
        relayCompletion(current, request, prompt.server, { name: prompt.name }),
      );
  }
  if (type !== "ref/resource" || typeof uri !== "string") return undefined;
  return (context) =>
    resolveResource(context, request, uri, (current, route) =>
      relayCompletion(current, request, route.server, { uri: route.uri }),
    );
}

export const complete: Method = (context, request) => {
  const resolve = resolverFor(request);
  if (!resolve) {
    return rpcError(
      RPC.invalidParams,
      'completion/complete needs a "ref": {"type":"ref/prompt","name":...} or {"type":"ref/resource","uri":...}.',
    );
  }
  // As a prompt's arguments, which is the shape in which the audit recognises a secret by its name.
  const { name, value } = asObject(request.params.argument);
  const args = { ...asObject(asObject(request.params.context).arguments), [String(name)]: value };
  return travel(context, { method: request.method, arguments: args, resolve });
};
