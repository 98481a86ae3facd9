import type { Context } from "../../calls/context.ts";
import { type Destination, travel } from "../../calls/road.ts";
import { toFailure } from "../../failure.ts";
import { RPC, rpcError } from "../../protocol/rpc.ts";
import type { Answer } from "../../upstream/exchange.ts";
import { relay } from "../relay.ts";
import type { McpRequest, Method } from "../request.ts";
import { verdictOf } from "../verdict.ts";
import { amended, type Mention, publishMentions } from "./mentions.ts";
import { type ResourceRoute, routeResource } from "./route.ts";

type Reached = Exclude<ResourceRoute, { refusal: unknown }>;

/** The destination, on the road, of a request about a resource. */
export async function resolveResource(
  context: Context,
  { endpoint }: McpRequest,
  shown: string,
  run: (context: Context, route: Reached) => Promise<Answer>,
): Promise<Destination<Answer>> {
  const route = await routeResource(context, endpoint, shown);
  const place = { server: route.source ?? null, name: route.uri };
  if ("refusal" in route) return { ...place, refusal: route.refusal };
  return {
    ...place,
    server: route.source,
    tool: null,
    run: (current) => run(current, route),
    judge: verdictOf,
    timeoutMs: route.server.registration.timeoutMs,
  };
}

async function relayRead(
  context: Context,
  request: McpRequest,
  { source, server, uri }: Reached,
): Promise<Answer> {
  const amend = (mentions: Mention[]): Promise<void> => {
    const { asked = [], others = [] } = Object.groupBy(mentions, (mention) =>
      mention.uri === uri ? "asked" : "others",
    );
    for (const mention of asked) mention.uri = String(request.params.uri);
    return publishMentions(context, request, source, others);
  };
  const answer = await amended(
    request,
    (sent) => relay(context, server, sent, { ...request.params, uri }),
    amend,
  );
  if ("error" in answer && request.modern && answer.error.code === RPC.legacyNotFound)
    answer.error.code = RPC.invalidParams;
  return answer;
}

export const readResource: Method = async (context, request) => {
  const { uri } = request.params;
  if (typeof uri !== "string")
    return rpcError(RPC.invalidParams, 'resources/read needs the URI of a resource in "uri".');
  try {
    return await travel(context, {
      method: request.method,
      arguments: { uri },
      resolve: (current) =>
        resolveResource(current, request, uri, (latest, route) => relayRead(latest, request, route)),
    });
  } catch (error) {
    const failure = toFailure(error);
    if (failure.code !== "unknown_name") throw failure;
    return rpcError(request.modern ? RPC.invalidParams : RPC.legacyNotFound, failure.message, undefined, {
      uri,
    });
  }
};
