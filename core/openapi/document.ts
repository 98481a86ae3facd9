import { MEGABYTE } from "../bounded.ts";
import { Failure } from "../failure.ts";
import { asObject, isObject, type JsonObject } from "../json.ts";
import { gist } from "../text.ts";
import { masked } from "../upstream/mask.ts";
import { outbound } from "../upstream/outbound.ts";
import { turnedAway } from "../upstream/refusal.ts";
import { anonymous, type Upstream, upstreamFailure } from "../upstream/upstream.ts";
import { jsonReader, type Reader, Unreadable, yamlReader } from "./readers.ts";
import { NO_LINK, ownHeaders } from "./send.ts";
import { isAddress } from "./source.ts";

/** JSON is parsed as it arrives. Parsing YAML takes about 15 times its size, of the isolate's 128 MB. */
const MAX_MEGABYTES = { JSON: 16, YAML: 4 };

const NOT_MODIFIED = 304;

export interface Wanted {
  /** The document's address or its text. */
  source: string;
  etag?: string | null | undefined;
}

async function parse(upstream: Upstream, body: Response["body"]): Promise<unknown> {
  let reader: Reader | undefined;
  let size = 0;
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    if (!reader && !text.trim()) continue;
    reader ??= text.trimStart().startsWith("{") ? jsonReader() : yamlReader();
    size += text.length;
    const limit = MAX_MEGABYTES[reader.format];
    if (size > limit * MEGABYTE)
      throw upstreamFailure(
        upstream,
        "too_large",
        `has too large an OpenAPI document. The limits are ${MAX_MEGABYTES.JSON} MB of JSON and ${MAX_MEGABYTES.YAML} MB of YAML.`,
      );
    reader.write(text);
  }
  return reader?.end();
}

/** The credential goes along only if the API itself serves its document. */
async function download(
  upstream: Upstream,
  { source, etag }: Wanted,
  signal: AbortSignal,
): Promise<Response> {
  const address = new URL(source);
  const api = new URL(upstream.url);
  const host = address.origin === api.origin ? upstream : anonymous({ name: upstream.name, url: source });
  if (host === upstream) for (const [name, value] of api.searchParams) address.searchParams.set(name, value);
  const headers = { ...ownHeaders(host), ...(etag && { "if-none-match": etag }) };
  const response = await outbound(address.href, { method: "GET", headers, signal }).catch(() => {
    throw upstreamFailure(
      upstream,
      "upstream_unreachable",
      "has an OpenAPI document that cannot be reached.",
    );
  });
  if (response.ok || (etag && response.status === NOT_MODIFIED)) return response;
  await response.body?.cancel();
  // Attaching a credential would not help with another origin's refusal.
  const explained = (host === upstream || response.status < 400) && turnedAway(host, NO_LINK, response, "");
  const predicate = `has an OpenAPI document whose address answers HTTP ${response.status}.`;
  throw explained || upstreamFailure(upstream, "upstream_rejected", predicate);
}

/** Reads a server's OpenAPI document. Undefined if it still has the ETag that is given. */
export async function readDocument(
  upstream: Upstream,
  wanted: Wanted,
  signal: AbortSignal,
): Promise<{ document: JsonObject; etag: string | null } | undefined> {
  const invalid = (problem: string, note = ""): Failure =>
    upstreamFailure(upstream, "upstream_invalid", `has an OpenAPI document that ${problem}.${note}`);
  const { source } = wanted;
  const { status, headers, body } = isAddress(source)
    ? await download(upstream, wanted, signal)
    : new Response(source);
  if (status === NOT_MODIFIED) return undefined;
  const parsed = await parse(upstream, body).catch((error: Error) => {
    if (error instanceof Failure) throw error;
    const [cause = ""] = error.message.split("\n");
    const note = error instanceof Unreadable ? error.note : "";
    throw invalid(`cannot be read as JSON or YAML: ${gist(masked(cause, upstream.mask))}`, note);
  });
  if (parsed === undefined) throw invalid("is empty");
  const document = asObject(parsed);
  if (document.swagger) throw invalid("is in Swagger 2.0. Convert it to OpenAPI 3");
  if (!/^3(\.\d+){0,2}$/.test(String(document.openapi)))
    throw invalid('lacks "openapi": "3.x". Give the JSON or YAML itself, not a page that shows it');
  if (!isObject(document.paths)) throw invalid('has no "paths"');
  return { document, etag: headers.get("etag") };
}
