import { asObject, type JsonObject } from "../json.ts";
import { HEADER_TOKEN } from "../protocol/mirror.ts";

const RESERVED =
  /^(host|accept|connection|upgrade|content-(type|length|encoding)|transfer-encoding|mcp-(session-id|protocol-version|method|name|param-.*))$/i;

/** Why a credential may not set a header of this name. */
export function headerNameProblem(name: string): string | undefined {
  if (!HEADER_TOKEN.test(name)) return "a header's name can hold only letters, digits, hyphens and the like";
  return RESERVED.test(name) ? `Patchbay sets the header "${name}" itself` : undefined;
}

/** Adds the caller's W3C trace context, the only headers of theirs that a server gets. */
export function withTrace(
  incoming: Pick<Headers, "get">,
  headers?: Record<string, string>,
): Record<string, string> | undefined {
  const traceparent = incoming.get("traceparent");
  if (traceparent === null) return headers;
  const tracestate = incoming.get("tracestate");
  return { ...headers, traceparent, ...(tracestate !== null && { tracestate }) };
}

/** The trace context in a request's `_meta`, as headers for a server that has no `_meta` to read. */
export function traceInMeta({ _meta }: JsonObject): Record<string, string> | undefined {
  const get = (name: string): string | null => {
    const value = asObject(_meta)[name];
    return typeof value === "string" && /^[ -~]{1,512}$/.test(value) ? value : null;
  };
  return withTrace({ get });
}
