import { type FailureCode, toFailure } from "../failure.ts";
import { asObject, type JsonObject } from "../json.ts";
import { IMPLEMENTATION, LATEST_LEGACY, LEGACY, MODERN } from "../protocol/revisions.ts";
import { answerOf } from "./answer.ts";
import { type Answer, type Exchange, newRequestId, request, resultOf, send, tell } from "./exchange.ts";
import { connectSse } from "./http-sse.ts";
import { reach } from "./outbound.ts";
import { linkHeaders } from "./post.ts";
import { type Link, type Upstream, upstreamFailure } from "./upstream.ts";

export const MODERN_LINK: Link = { version: MODERN, sessionId: null };
const FAREWELL_MS = 1000;
const ANNOUNCES_WITHIN_MS = 2000;
const REFUSES_POST = new Set<FailureCode>([
  "upstream_rejected",
  "upstream_invalid",
  "upstream_session_expired",
]);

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
    transport: link.endpoint ? "sse" : "streamable-http",
    capabilities: asObject(capabilities),
    instructions: typeof instructions === "string" ? instructions : null,
  };
}

function initializeRequest(capabilities: JsonObject, signal: AbortSignal): Exchange {
  const params = { protocolVersion: LATEST_LEGACY, capabilities, clientInfo: IMPLEMENTATION };
  return { id: newRequestId(), method: "initialize", params, signal };
}

async function agree(
  upstream: Upstream,
  opened: Link,
  answer: Answer,
  signal: AbortSignal,
): Promise<Greeting> {
  const result = resultOf(upstream, "initialize", answer);
  const version = LEGACY.find((known) => known === result.protocolVersion);
  if (!version) {
    const offered = JSON.stringify(result.protocolVersion ?? null).slice(0, 40);
    throw upstreamFailure(
      upstream,
      "upstream_invalid",
      `offers protocol version ${offered}, which Patchbay does not speak.`,
    );
  }
  const link = { ...opened, version };
  await tell(upstream, link, { method: "notifications/initialized" }, signal);
  return greeting(link, result);
}

/** The 2025 handshake. */
export async function initialize(
  upstream: Upstream,
  capabilities: JsonObject,
  signal: AbortSignal,
): Promise<Greeting> {
  // The oldest version with this transport: servers refuse a header that names one newer than they know.
  const opening: Link = { version: "2025-03-26", sessionId: null };
  const exchange = initializeRequest(capabilities, signal);
  const response = await send(upstream, opening, exchange);
  const answer = await answerOf(upstream, opening, response, exchange);
  return agree(upstream, { ...opening, sessionId: response.headers.get("mcp-session-id") }, answer, signal);
}

/** The same over HTTP+SSE. */
export async function initializeSse(
  upstream: Upstream,
  capabilities: JsonObject,
  signal: AbortSignal,
): Promise<Greeting> {
  return greetOver(upstream, await connectSse(upstream, signal), capabilities, signal);
}

async function greetOver(
  upstream: Upstream,
  link: Link,
  capabilities: JsonObject,
  signal: AbortSignal,
): Promise<Greeting> {
  try {
    return await agree(
      upstream,
      link,
      await request(upstream, link, initializeRequest(capabilities, signal)),
      signal,
    );
  } catch (error) {
    await hangUp(upstream, link);
    throw error;
  }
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
  const modern = await discover(upstream, capabilities, signal);
  if (modern) return modern;
  try {
    return await initialize(upstream, capabilities, signal);
  } catch (error) {
    if (signal.aborted || !REFUSES_POST.has(toFailure(error).code)) throw error;
    const soon = AbortSignal.any([signal, AbortSignal.timeout(ANNOUNCES_WITHIN_MS)]);
    const link = await connectSse(upstream, soon).catch((reason) => {
      // Unless it did announce an address, it is no HTTP+SSE server, and what it said to the POST tells more.
      throw !soon.aborted && toFailure(reason).code === "upstream_misconfigured" ? reason : error;
    });
    return greetOver(upstream, link, capabilities, signal);
  }
}

/** Ends a session as a courtesy. The server would let it lapse anyway, so a failure is of no interest. */
export async function hangUp(upstream: Upstream, link: Link): Promise<void> {
  if (link.connection || !link.sessionId) return link.connection?.close();
  const signal = AbortSignal.timeout(FAREWELL_MS);
  await reach(upstream, upstream.url, { method: "DELETE", headers: linkHeaders(upstream, link), signal })
    .then((response) => response.body?.cancel())
    .catch(() => {});
}
