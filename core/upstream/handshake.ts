import { toFailure } from "../failure.ts";
import { asObject, type JsonObject } from "../json.ts";
import { IMPLEMENTATION, LATEST_LEGACY, LEGACY, MODERN } from "../protocol/revisions.ts";
import { answerOf, newRequestId, request, resultOf, send, tell } from "./exchange.ts";
import { outbound } from "./outbound.ts";
import { linkHeaders } from "./post.ts";
import { type Link, type Upstream, upstreamFailure } from "./upstream.ts";

export const MODERN_LINK: Link = { version: MODERN, sessionId: null };
const FAREWELL_MS = 1000;

/** How a server introduced itself. */
export interface Greeting {
  link: Link;
  transport: "streamable-http" | "sse";
  capabilities: JsonObject;
  instructions: string | null;
}

function greeting(link: Link, { capabilities, instructions }: JsonObject): Greeting {
  return {
    link,
    transport: "streamable-http",
    capabilities: asObject(capabilities),
    instructions: typeof instructions === "string" ? instructions : null,
  };
}

/** The 2025 handshake. */
export async function initialize(
  upstream: Upstream,
  capabilities: JsonObject,
  signal: AbortSignal,
): Promise<Greeting> {
  // The oldest version with this transport: servers refuse a header that names one newer than they know.
  const opening: Link = { version: "2025-03-26", sessionId: null };
  const params = { protocolVersion: LATEST_LEGACY, capabilities, clientInfo: IMPLEMENTATION };
  const exchange = { id: newRequestId(), method: "initialize", params, signal };
  const response = await send(upstream, opening, exchange);
  const result = resultOf(upstream, "initialize", await answerOf(upstream, opening, response, exchange));
  const version = LEGACY.find((known) => known === result.protocolVersion);
  if (!version) {
    const offered = JSON.stringify(result.protocolVersion ?? null).slice(0, 40);
    throw upstreamFailure(
      upstream,
      "upstream_invalid",
      `offers protocol version ${offered}, which Patchbay does not speak.`,
    );
  }
  const link = { version, sessionId: response.headers.get("mcp-session-id") };
  await tell(upstream, link, { method: "notifications/initialized" }, signal);
  return greeting(link, result);
}

async function discover(
  upstream: Upstream,
  capabilities: JsonObject,
  signal: AbortSignal,
): Promise<Greeting | undefined> {
  try {
    const exchange = { id: newRequestId(), method: "server/discover", params: {}, capabilities, signal };
    const result = resultOf(upstream, exchange.method, await request(upstream, MODERN_LINK, exchange));
    const { supportedVersions } = result;
    return Array.isArray(supportedVersions) && supportedVersions.includes(MODERN)
      ? greeting(MODERN_LINK, result)
      : undefined;
  } catch (error) {
    // Older servers turn the request down in many ways. Silence, a firewall or a 401 says nothing of their age.
    const { code } = toFailure(error);
    if (code === "upstream_rejected" || code === "upstream_invalid" || code === "outcome_unknown")
      return undefined;
    throw error;
  }
}

/** Finds out what a server speaks, newest first. */
export async function greet(
  upstream: Upstream,
  capabilities: JsonObject,
  signal: AbortSignal,
): Promise<Greeting> {
  return (await discover(upstream, capabilities, signal)) ?? initialize(upstream, capabilities, signal);
}

/** Ends a session as a courtesy. The server would let it lapse anyway, so a failure is of no interest. */
export async function hangUp(upstream: Upstream, link: Link): Promise<void> {
  if (!link.sessionId) return;
  const signal = AbortSignal.timeout(FAREWELL_MS);
  await outbound(upstream.url, { method: "DELETE", headers: linkHeaders(upstream, link), signal })
    .then((response) => response.body?.cancel())
    .catch(() => {});
}
