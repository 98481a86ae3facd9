import { isUtf8 } from "node:buffer";
import { bytesAtMost } from "../bounded.ts";
import type { JsonObject } from "../json.ts";
import { IMPLEMENTATION } from "../protocol/revisions.ts";
import { dropped, MAX_WHOLE_MESSAGE, tooLarge } from "../upstream/body.ts";
import { masked } from "../upstream/mask.ts";
import { outbound } from "../upstream/outbound.ts";
import { failedToSend } from "../upstream/post.ts";
import { turnedAway } from "../upstream/refusal.ts";
import { type Link, type Upstream, upstreamFailure } from "../upstream/upstream.ts";
import type { ApiRequest } from "./request.ts";

/** A REST API agrees on no version, and keeps no session. */
export const NO_LINK: Link = { version: "", sessionId: null };
/** The headers that a caller needs for its next step: another page, a new thing's address, a wait. */
const TOLD_HEADERS = ["link", "location", "retry-after"];
const GATEWAY_ERRORS = [502, 503, 504];

export function ownHeaders(upstream: Upstream): Record<string, string> {
  const agent = `${IMPLEMENTATION.name}/${IMPLEMENTATION.version}`;
  return { accept: "application/json, */*;q=0.8", "user-agent": agent, ...upstream.headers };
}

function contentOf({ mask, name }: Upstream, response: Response, bytes: Uint8Array): JsonObject {
  if (isUtf8(bytes)) return { type: "text", text: masked(new TextDecoder().decode(bytes), mask) };
  const [mimeType = ""] = masked(
    response.headers.get("content-type") ?? "application/octet-stream",
    mask,
  ).split(";");
  const data = Buffer.from(masked(Buffer.from(bytes).toString("latin1"), mask), "latin1").toString("base64");
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimeType)) return { type: "image", mimeType, data };
  return { type: "resource", resource: { uri: `patchbay:${name}/response`, mimeType, blob: data } };
}

/** Sends a request with the server's credential, and gives the response as a tool's result. */
export async function send(
  upstream: Upstream,
  request: ApiRequest,
  signal: AbortSignal,
): Promise<JsonObject> {
  const { url, ...init } = request;
  const headers = { ...request.headers, ...ownHeaders(upstream) };
  const response = await outbound(url, { ...init, headers, signal }).catch(() =>
    failedToSend(upstream, signal),
  );
  const bytes = await bytesAtMost(response.body, MAX_WHOLE_MESSAGE).catch(dropped(upstream));
  if (!bytes) throw tooLarge(upstream);
  // Only a 401 is about the credential. Any other refusal is the API's answer to this call.
  if (response.status === 401) throw turnedAway(upstream, NO_LINK, response, "");

  const told = TOLD_HEADERS.filter((name) => response.headers.has(name));
  const head = [`HTTP ${response.status}`, ...told.map((name) => `${name}: ${response.headers.get(name)}`)];
  const status = { type: "text", text: masked(head.join("\n"), upstream.mask) };
  const body = bytes.length > 0 ? [contentOf(upstream, response, bytes)] : [];
  if (response.status >= 400) return { content: [status, ...body], isError: true };
  return { content: body.length > 0 && told.length === 0 ? body : [...body, status] };
}

/** Checks that something answers at the API's address. No operation is safe to try, so a refusal will do. */
export async function knock(upstream: Upstream, signal: AbortSignal): Promise<void> {
  const request = { method: "HEAD", headers: ownHeaders(upstream), signal };
  const response = await outbound(upstream.url, request).catch(() => undefined);
  if (response && !GATEWAY_ERRORS.includes(response.status)) return;
  const predicate = response ? `answers HTTP ${response.status}.` : "cannot be reached. Check its URL.";
  throw upstreamFailure(upstream, "upstream_unreachable", predicate);
}
