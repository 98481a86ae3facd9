import type { Context } from "../calls/context.ts";
import { asObject } from "../json.ts";
import { requestFor } from "../openapi/request.ts";
import { send } from "../openapi/send.ts";
import type { Tool } from "../registry/directory.ts";
import type { Server } from "../registry/servers.ts";
import type { Answer } from "../upstream/exchange.ts";
import { traceInMeta, withTrace } from "../upstream/headers.ts";
import { type Upstream, within } from "../upstream/upstream.ts";
import { withAccount } from "./account.ts";
import { withBreaker } from "./breaker.ts";
import { type McpRequest, ownResult } from "./request.ts";

/** Calls a tool that stands for an operation of a REST API. */
export function callApi(context: Context, request: McpRequest, tool: Tool, server: Server): Promise<Answer> {
  const { channel, params } = request;
  const call = async (upstream: Upstream): Promise<Answer> => {
    const built = await requestFor(upstream.url, tool.definition(), asObject(params.arguments));
    const headers = { ...built.headers, ...(traceInMeta(params) ?? withTrace(request.headers)) };
    return within(upstream, server.registration.timeoutMs, async (controller) => {
      if (channel.closed) throw channel.closed;
      channel.onClose = () => controller.abort(channel.closed);
      try {
        return ownResult(request, await send(upstream, { ...built, headers }, controller.signal));
      } finally {
        channel.onClose = undefined;
      }
    });
  };
  return withBreaker(server, () => withAccount(context, server, call));
}
