import { holdsServer } from "../calls/caller.ts";
import type { JsonObject } from "../json.ts";
import { IMPLEMENTATION, LATEST_LEGACY, LEGACY, META, MODERN } from "../protocol/revisions.ts";
import type { Source } from "../registry/directory.ts";
import { mergeInstructions } from "./instructions.ts";
import { perRights } from "./per-rights.ts";
import { type Method, ownResult } from "./request.ts";
import { shelfOf } from "./resources/shelf.ts";
import { declared, heldSources, type View, viewOf } from "./visibility.ts";

/** Any list can change with the caller's grants, whatever its server says of it. */
const CHANGING = { listChanged: true };

function capabilitiesOf(view: View, held: Source[]): JsonObject {
  const whole = held.filter(({ id }) => holdsServer(view.caller, id));
  const anyOf = (sources: Source[], capability: string): true | undefined =>
    sources.some((source) => declared(source, capability)) || undefined;
  const readable = shelfOf(view)
    .holdings.filter((holding) => holding.whole || holding.uris.size > 0)
    .map(({ source }) => source);
  const subscribe = readable.some((source) => declared(source, "resources")?.subscribe) || undefined;
  return {
    tools: CHANGING,
    prompts: anyOf(whole, "prompts") && CHANGING,
    resources: anyOf(readable, "resources") && { ...CHANGING, subscribe },
    completions: anyOf(whole, "completions") && {},
    logging: anyOf(held, "logging") && {},
  };
}

function searchAdvice(held: Source[]): string {
  const servers = held.map(({ name }) => name).join(", ");
  return `Find tools with search_tools, read one's schema with describe_tool, and run it with call_tool. Servers: ${servers}.`;
}

function instructionsOf({ endpoint }: View, held: Source[]): string | undefined {
  if (endpoint.server !== null) return held[0]?.server?.listing?.instructions ?? undefined;
  const sections = held.flatMap(({ name, server }) => {
    const text = server?.listing?.instructions?.trim();
    return text ? `## ${name}\n${text}` : [];
  });
  return mergeInstructions(endpoint.search ? [searchAdvice(held), ...sections] : sections) || undefined;
}

/** What both generations' handshakes say. */
const introduce = perRights((view) => {
  const held = heldSources(view);
  return { capabilities: capabilitiesOf(view, held), instructions: instructionsOf(view, held) };
});

export const agreedVersion = ({ protocolVersion }: JsonObject): string =>
  LEGACY.find((version) => version === protocolVersion) ?? LATEST_LEGACY;

export const initialize: Method = async (context, { endpoint, params }) => ({
  result: {
    protocolVersion: agreedVersion(params),
    serverInfo: IMPLEMENTATION,
    ...introduce(await viewOf(context, endpoint)),
  },
});

export const discover: Method = async (context, request) =>
  ownResult(request, {
    supportedVersions: [MODERN],
    ...introduce(await viewOf(context, request.endpoint)),
    _meta: { [META.serverInfo]: IMPLEMENTATION },
  });
