import type { Context } from "../../calls/context.ts";
import { asObject } from "../../json.ts";
import { LOG_LEVELS } from "../../protocol/log-levels.ts";
import { META } from "../../protocol/revisions.ts";
import { RPC, rpcError } from "../../protocol/rpc.ts";
import { directoryOf } from "../../registry/directory.ts";
import { linkTo } from "../links.ts";
import type { McpRequest, Method } from "../request.ts";
import { sourcesAt } from "../visibility.ts";
import { mailboxOf } from "./mailbox.ts";

const LEVEL = "logLevel";
/** Clients set a level as they connect, and one server that is down must not hold that up. */
const PATIENCE_MS = 2000;

/** The level in a 2026 request's envelope. Without one, the client is sent no log messages. */
export function envelopeLevel({ modern, params }: McpRequest): string | undefined {
  const level = modern && asObject(params._meta)[META.logLevel];
  return level ? LOG_LEVELS.find((known) => known === level) : undefined;
}

/** The least level that a client wants. For a 2025 client this costs a round trip, so it waits for a message. */
export async function thresholdOf(context: Context, request: McpRequest): Promise<string | undefined> {
  if (request.modern) return envelopeLevel(request);
  if (!request.headers.get("mcp-session-id")) return LOG_LEVELS[0];
  const [kept] = await mailboxOf(context, request.headers).recall(LEVEL);
  return kept?.[1] ?? LOG_LEVELS[0];
}

export const setLevel: Method = async (context, { params, headers, endpoint, client }) => {
  const logLevel = LOG_LEVELS.find((known) => known === params.level);
  if (!logLevel) return rpcError(RPC.invalidParams, `"level" must be one of ${LOG_LEVELS.join(", ")}.`);
  if (headers.get("mcp-session-id")) await mailboxOf(context, headers).remember(LEVEL, logLevel);

  const told = Promise.allSettled(
    sourcesAt(await directoryOf(context), context.caller, endpoint).map(
      ({ server }) =>
        server?.listing?.capabilities?.logging && linkTo(context, server, client.capabilities, { logLevel }),
    ),
  );
  context.platform.defer(told);
  await Promise.race([told, scheduler.wait(PATIENCE_MS)]);
  return { result: {} };
};
