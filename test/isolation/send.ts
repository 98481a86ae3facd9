import { env } from "cloudflare:workers";
import { openContext } from "../../core/calls/context.ts";
import { perform } from "../../core/calls/perform.ts";
import { toFailure } from "../../core/failure.ts";
import { sessionIdentity } from "../../core/sign-in/sessions.ts";
import { routeOf } from "../../workers/api/route.ts";
import worker from "../../workers/index.ts";
import { openPlatform } from "../../workers/platform.ts";
import { ORIGIN } from "../support/clients/rest.ts";
import { rpcClient } from "../support/clients/rpc.ts";

export const platform = () => openPlatform(env, { waitUntil() {} });

/** Failures that say nothing of the caller's right. */
export const UNTRIED = ["internal", "unavailable", "rate_limited"];

/** Failures that say that a caller may not have an object, or that it has none such. */
const REFUSALS = [
  ...["unauthenticated", "access_denied", "not_found", "unknown_name", "not_granted", "agent_key_required"],
  ...["endpoint_not_found", "agent_not_available", "playbook_not_exposed", "skill_not_permitted"],
  "not_authorized",
];

/** A field that names nothing known is a mistake in the input. */
export const isRefusal = ({ code, text }) =>
  REFUSALS.includes(code) || (code === "invalid_input" && /\w: There is no /.test(text));

export const cookieOf = ({ cookies }) => [...cookies].map((pair) => pair.join("=")).join("; ");

function codeOf(text: string): string {
  const { code, error } = JSON.parse(text);
  return error === "Access denied" ? "access_denied" : code;
}

/** The Worker's handler itself. The test runner's way to it costs more than a refusal does, and there are thousands. */
const gateway = {
  url: ORIGIN,
  fetch: (url, init) => worker.fetch(new Request(new URL(url, ORIGIN), init), env, { waitUntil() {} }),
};

/** Each way gives `{text, code}`, where `code` is that of the failure, if it failed. */
export async function overRest({ headers, browser }, operation, input) {
  const { method, path, parameters, hasBody } = routeOf(operation);
  const fields = Object.entries(input).filter(([name]) => ![...parameters, operation.body].includes(name));
  const filled = path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(input[name]));
  const response = await gateway.fetch(hasBody ? filled : `${filled}?${new URLSearchParams(fields)}`, {
    method,
    headers: operation.browserOnly && browser ? { cookie: cookieOf(browser), origin: gateway.url } : headers,
    body: hasBody ? JSON.stringify(Object.fromEntries(fields)) : input[operation.body],
  });
  const text = Buffer.from(await response.arrayBuffer()).toString();
  return { text, code: response.ok ? undefined : codeOf(text) };
}

const MCP_REFUSALS = { 401: "unauthenticated", 403: "access_denied", 404: "not_found" };
const INVALID_PARAMS = -32602;

export async function overMcp(caller, { server, name }, input) {
  const client = rpcClient({ headers: caller.headers, gateway }, { path: caller.mcpPath });
  const { raw, result, text, status, error } = await client.call(server ? `${server}__${name}` : name, input);
  if (result) return { text: raw, code: result.isError ? codeOf(text) : undefined };
  return {
    text: raw,
    code: MCP_REFUSALS[status] ?? (error?.code === INVALID_PARAMS ? "unknown_name" : "internal"),
  };
}

export function consoleContext({ session }) {
  const current = platform();
  const identity = sessionIdentity(current, session);
  return openContext({ platform: current, identity, origin: ORIGIN, client: "Console" });
}

/** As the console's pages and forms call an operation, whether or not one calls this one yet. */
async function inConsole(caller, operation, input) {
  try {
    const output = await perform(await consoleContext(caller), operation, input);
    const isFile = output instanceof Response;
    return { text: isFile ? Buffer.from(await output.arrayBuffer()).toString() : JSON.stringify(output) };
  } catch (error) {
    const failure = toFailure(error);
    return { text: JSON.stringify(failure), code: failure.code };
  }
}

export function waysTo(operation, { session } = {}) {
  if (session) return [inConsole];
  return operation.tool ? [overRest, overMcp] : [overRest];
}

/**
 * Maps a few at a time, which lets requests share their reads. workerd looks at its sockets and timers only when it has
 * nothing else to do, so without the pauses a request that needs a mock would wait for all the others.
 */
export async function inParallel(items, work) {
  const results = [];
  const queue = items.entries();
  const drain = async () => {
    for (const [index, item] of queue) {
      results[index] = await work(item);
      await scheduler.wait(0);
    }
  };
  await Promise.all(Array.from({ length: 40 }, drain));
  return results.flat();
}
