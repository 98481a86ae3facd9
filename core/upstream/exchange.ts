import type { Failure } from "../failure.ts";
import { asObject, isObject, type JsonObject, parseJson } from "../json.ts";
import { encodeHeader, mirroredName } from "../protocol/mirror.ts";
import { IMPLEMENTATION, META, MODERN } from "../protocol/revisions.ts";
import { type Channel, type Reply, RPC, type RpcError } from "../protocol/rpc.ts";
import {
  type Body,
  dropped,
  isEventStream,
  MAX_WHOLE_MESSAGE,
  readBody,
  readMessage,
  SMALL_MESSAGE,
  tooLarge,
} from "./body.ts";
import { post } from "./post.ts";
import { excerpt, turnedAway } from "./refusal.ts";
import { type ResultScanner, resultScanner } from "./result-scanner.ts";
import { resume } from "./resume.ts";
import { type Link, type Upstream, upstreamFailure } from "./upstream.ts";

const COURTESY_MS = 3000;
/** A proxy answers for a server that is gone with this or more, as Cloudflare does with 52x. */
const BAD_GATEWAY = 502;
const ENVELOPE_KEYS = new Set<string>([META.version, META.capabilities, META.clientInfo, META.logLevel]);

export type Answer = Exclude<Reply, { prepared: string }>;

/** One request to a server, and who hears what it sends before it answers. */
export interface Exchange extends Pick<Channel, "pipe"> {
  id: number;
  method: string;
  params: JsonObject;
  signal: AbortSignal;
  /** What the server is told that the client can do. */
  capabilities?: JsonObject;
  headers?: Record<string, string>;
  /** Members to add to the result where it lacks them. */
  defaults?: JsonObject;
  /** Gets the server's notifications and its own requests. */
  hear?(message: JsonObject): void | Promise<void>;
}

/** A caller's clients share one session, and each counts its ids from zero, so theirs cannot be used. */
export function newRequestId(): number {
  return 1 + Math.floor(Math.random() * (2 ** 31 - 2));
}

/** Writes a request in the server's generation, whichever it came in. */
export function translate(
  link: Link,
  exchange: Exchange,
): { params: JsonObject; headers: Record<string, string> } {
  const { method, params, capabilities = {} } = exchange;
  const headers = { ...exchange.headers };
  const meta = asObject(params._meta);
  if (link.version === MODERN) {
    headers["mcp-method"] = method;
    const name = mirroredName(method, params);
    if (name !== undefined) headers["mcp-name"] = encodeHeader(name);
    const _meta = {
      [META.clientInfo]: IMPLEMENTATION,
      ...meta,
      [META.version]: MODERN,
      [META.capabilities]: capabilities,
    };
    return { params: { ...params, _meta }, headers };
  }
  if (!(META.version in meta)) return { params, headers };
  const rest = Object.entries(meta).filter(([key]) => !ENVELOPE_KEYS.has(key));
  return { params: { ...params, _meta: rest.length > 0 ? Object.fromEntries(rest) : undefined }, headers };
}

function nonsense(upstream: Upstream, text: string): Failure {
  const said = text.trim() ? `It sent: ${excerpt(text)}` : "It sent nothing.";
  return upstreamFailure(upstream, "upstream_invalid", `did not answer in MCP. Check its URL. ${said}`);
}

export function parseMessage(text: string): JsonObject | undefined {
  try {
    const message = parseJson(text);
    return isObject(message) ? message : undefined;
  } catch {
    return undefined;
  }
}

function errorIn(message: JsonObject | undefined): RpcError | undefined {
  const error = asObject(message?.error);
  return Number.isInteger(error.code) && typeof error.message === "string"
    ? (error as unknown as RpcError)
    : undefined;
}

async function* pipeResult(
  upstream: Upstream,
  body: Body,
  scanner: ResultScanner,
  head: string,
  defaults: JsonObject = {},
): AsyncGenerator<string> {
  yield `{${head}`;
  while (scanner.phase() === "inside") {
    const piece = (await body.next()) ?? dropped(upstream)();
    if ("end" in piece) throw upstreamFailure(upstream, "upstream_invalid", "cut its result short.");
    yield scanner.feed(piece.data);
  }
  const missing = Object.entries(defaults).filter(([name]) => !scanner.members.has(name));
  const separator = missing.length > 0 && scanner.members.size > 0 ? "," : "";
  yield separator + JSON.stringify(Object.fromEntries(missing)).slice(1);
}

/** Reads a server's messages until the one that answers the exchange. */
export async function readAnswer(
  upstream: Upstream,
  body: Body,
  exchange: Exchange,
): Promise<Answer | undefined> {
  const { id, pipe, defaults, hear } = exchange;
  for (;;) {
    let read = await readMessage(body, SMALL_MESSAGE);
    if (read && !read.type) {
      const scanner = resultScanner();
      const head = pipe ? scanner.feed(read.text) : "";
      // A result that asks for input is the gateway's business too, so it has to be read.
      const asks = scanner.members.has("inputRequests") || scanner.members.has("requestState");
      if (pipe && scanner.phase() !== "before" && !asks) {
        await pipe(pipeResult(upstream, body, scanner, head, defaults));
        return { piped: scanner.outline() };
      }
      read = await readMessage(body, MAX_WHOLE_MESSAGE, read.text);
    }
    if (!read) return undefined;
    if (!read.type) throw tooLarge(upstream);
    // An HTTP+SSE server may open its stream whatever the method.
    if (read.type === "endpoint") throw nonsense(upstream, read.text);
    if (read.type !== "message" || !read.text.trim()) continue;

    const message = parseMessage(read.text);
    if (typeof message?.method === "string") {
      await hear?.(message);
      continue;
    }
    const error = errorIn(message);
    if (error && (message?.id ?? id) === id) return { error };
    if (!message || (!error && !isObject(message.result))) throw nonsense(upstream, read.text);
    if (message.id === id) return { result: { ...defaults, ...asObject(message.result) } };
  }
}

/** Interprets the response to an exchange's request. */
export async function answerOf(
  upstream: Upstream,
  link: Link,
  response: Response,
  exchange: Exchange,
): Promise<Answer> {
  let body = readBody(upstream, response);
  try {
    while (response.ok) {
      const answer = await readAnswer(upstream, body, exchange);
      if (answer) return answer;
      if (!isEventStream(response))
        throw upstreamFailure(
          upstream,
          "upstream_invalid",
          "did not answer the request that it was sent. Check its URL.",
        );
      body = (await resume(upstream, link, body, exchange.signal)) ?? dropped(upstream)();
    }
    const text = (await readMessage(body, SMALL_MESSAGE))?.text ?? "";
    const message = parseMessage(text);
    const error = errorIn(message);
    const { status } = response;
    // Talk of a session is the tool's own business if the server keeps none, or if it faults the arguments.
    const ofTheTool = link.version === MODERN || (status === 400 && error?.code === RPC.invalidParams);
    const failure = turnedAway(upstream, link, response, text);
    if (failure && !(ofTheTool && failure.code === "upstream_session_expired")) throw failure;
    if (error && message?.id === exchange.id)
      return { error, status: status === 400 || status === 404 ? status : undefined };
    throw upstreamFailure(
      upstream,
      "upstream_rejected",
      `answered HTTP ${status}: ${excerpt(error?.message ?? text)}`,
    ).with(status >= BAD_GATEWAY ? { server_down: true } : undefined);
  } finally {
    body.close();
  }
}

export function send(upstream: Upstream, link: Link, exchange: Exchange): Promise<Response> {
  const { params, headers } = translate(link, exchange);
  const { id, method, signal } = exchange;
  return post(upstream, link, { jsonrpc: "2.0", id, method, params }, signal, headers);
}

export async function request(upstream: Upstream, link: Link, exchange: Exchange): Promise<Answer> {
  if (link.connection) return link.connection.request(upstream, link, exchange);
  return answerOf(upstream, link, await send(upstream, link, exchange), exchange);
}

/** Sends a notification, or the response to one of the server's own requests. */
export async function tell(
  upstream: Upstream,
  link: Link,
  message: JsonObject,
  signal: AbortSignal,
): Promise<void> {
  await (await post(upstream, link, { jsonrpc: "2.0", ...message }, signal)).body?.cancel();
}

/** Tells a server something that nothing more can be done about if it does not arrive. */
export function mention(upstream: Upstream, link: Link, message: JsonObject): Promise<void> {
  return tell(upstream, link, message, AbortSignal.timeout(COURTESY_MS)).catch(() => {});
}

/** Cancels a request to a 2025 server. */
export function withdraw(upstream: Upstream, link: Link, requestId: number, reason: string): Promise<void> {
  return mention(upstream, link, { method: "notifications/cancelled", params: { requestId, reason } });
}

/** The result of a request that Patchbay made for itself, to which an error is no answer. */
export function resultOf(upstream: Upstream, method: string, answer: Answer): JsonObject {
  if ("result" in answer) return answer.result;
  const reason = "error" in answer ? excerpt(answer.error.message) : "";
  throw upstreamFailure(upstream, "upstream_rejected", `refused ${method}: ${reason}`);
}
