import type { Context } from "../../calls/context.ts";
import { asList, asObject, type JsonObject } from "../../json.ts";
import type { Source } from "../../registry/directory.ts";
import type { Answer } from "../../upstream/exchange.ts";
import type { McpRequest } from "../request.ts";
import { declared, viewOf } from "../visibility.ts";
import { noteLinks } from "./provenance.ts";
import { soleProvider } from "./route.ts";
import { claimants, publishedUri, shelfOf } from "./shelf.ts";
import { qualify } from "./uris.ts";

/** A client may fetch these by itself, so they must stay what they are. They mean the same on every server. */
const WEB_ADDRESS = /^https?:/i;

type Mention = JsonObject & { uri: string };

/** The links, embedded resources and resource contents in an answer. */
export function mentionsIn(answer: Answer): Mention[] {
  if (!("result" in answer)) return [];
  const { content, contents, messages } = answer.result;
  return asList(content ?? contents ?? asList(messages).map((message) => asObject(message).content))
    .map((block) => asObject(asObject(block).resource ?? block))
    .filter((block): block is Mention => typeof block.uri === "string");
}

/** Sees to it that reading each URI leads back to the server that mentioned it, and changes it only if it must. */
export async function publishMentions(
  context: Context,
  { endpoint }: McpRequest,
  source: Source,
  mentions: Mention[],
): Promise<void> {
  if (endpoint.server !== null || !declared(source, "resources")) return;
  const view = await viewOf(context, endpoint);
  const shelf = shelfOf(view);
  // The directory may have been read again during the call.
  const current = view.directory.sources.get(source.name) ?? source;
  const unclaimed = [...new Set(mentions.map(({ uri }) => uri))].filter(
    (uri) => claimants(shelf, uri).length === 0,
  );
  const needsNote = unclaimed.length > 0 && !soleProvider(view);
  // A qualified URI needs no note, so the result does not depend on the database.
  const taken = new Set(
    needsNote ? await noteLinks(context, source.id, unclaimed).catch(() => unclaimed) : [],
  );
  for (const mention of mentions.filter(({ uri }) => !WEB_ADDRESS.test(uri))) {
    const { uri } = mention;
    mention.uri = taken.has(uri) ? qualify(source.name, uri) : publishedUri(shelf, current, uri);
  }
}
