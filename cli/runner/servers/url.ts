// A Streamable HTTP server that only this machine can reach.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { z } from "zod";
import type { ServerRequest } from "../../../core/runners/wire/servers.ts";
import { Refusal } from "../ability.ts";
import type { Hosted, ServerLog } from "./hosted.ts";

export const urlSettings = z.strictObject({
  url: z.url({ protocol: /^https?$/ }),
  description: z.string().max(500).optional(),
});

const METHODS = new Set(["POST", "GET", "DELETE"]);
/** These say where a request goes and where it ends, which is for the runner alone to say. */
const DROPPED_HEADERS = new Set(["host", "content-length", "transfer-encoding", "connection", "upgrade"]);
const RETURNED_HEADERS = ["content-type", "mcp-session-id"];
/** Only a result is passed on as it arrives. */
const MAX_ERROR_MEGABYTES = 8;
const NOT_SENT = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "EHOSTUNREACH", "ENETUNREACH"]);

/** The address is the config file's alone, and a redirect is not followed. */
async function send(url: string, { method, headers, body, credential }: ServerRequest, signal: AbortSignal) {
  if (!METHODS.has(method)) throw new Refusal("invalid_input", `MCP has no use for ${method}.`);
  const address = new URL(url);
  for (const [name, value] of new URLSearchParams(credential.query))
    if (!address.searchParams.has(name)) address.searchParams.set(name, value);
  const passed = Object.entries(headers)
    .map(([name, value]) => [name.toLowerCase(), value] as const)
    .filter(([name]) => !DROPPED_HEADERS.has(name));
  const options = { method, headers: Object.fromEntries(passed), signal };
  const request = (address.protocol === "https:" ? https : http).request(address, options);
  request.end(method === "POST" ? body : undefined);
  // An abort is reported on the response too, once there is one.
  request.on("error", () => {});
  return (await once(request, "response"))[0] as IncomingMessage;
}

async function wholeText(response: IncomingMessage): Promise<string> {
  let text = "";
  for await (const piece of response) {
    text += piece;
    if (text.length > MAX_ERROR_MEGABYTES * 1024 * 1024)
      throw new Refusal(
        "too_large",
        `The server answered HTTP ${response.statusCode} with over ${MAX_ERROR_MEGABYTES} MB.`,
      );
  }
  return text;
}

export function hostUrl({ url }: z.output<typeof urlSettings>, log: ServerLog): Hosted {
  return {
    stop: async () => {},
    state: () => null,
    async request(request, { signal, emit }) {
      try {
        const response = (await send(url, request, signal)).setEncoding("utf8");
        const status = response.statusCode as number;
        const headers = RETURNED_HEADERS.flatMap((name) =>
          response.headers[name] ? [[name, response.headers[name]]] : [],
        );
        const head = { status, headers: Object.fromEntries(headers) };
        if (status >= 500) log.add(`${request.method} was answered with HTTP ${status}.`);
        if (status !== 200 || Number(response.headers["content-length"]) < response.readableHighWaterMark)
          return { head, text: await wholeText(response) };
        emit({ head, text: "" });
        for await (const text of response) emit({ text });
        return { text: "" };
      } catch (error) {
        if (signal.aborted || error instanceof Refusal) throw error;
        const { code = "" } = error as NodeJS.ErrnoException;
        log.add(`${request.method} failed (${code}).`);
        throw NOT_SENT.has(code)
          ? new Refusal("upstream_unreachable", `The runner cannot reach "${request.server}" (${code}).`)
          : new Refusal(
              "outcome_unknown",
              `The runner's request to "${request.server}" failed (${code}). The outcome is unknown.`,
            );
      }
    },
  };
}
