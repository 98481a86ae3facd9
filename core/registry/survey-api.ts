import { readDocument, type Wanted } from "../openapi/document.ts";
import { knock, NO_LINK } from "../openapi/send.ts";
import { toolsIn } from "../openapi/tools.ts";
import { masked } from "../upstream/mask.ts";
import { type Upstream, within } from "../upstream/upstream.ts";
import { checkSize, PROBE_MS, type Survey } from "./survey.ts";
import { vet } from "./vet.ts";

const DOCUMENT_MS = 30_000;
const MAX_WARNINGS = 20;

export function probeApi(upstream: Upstream, withinMs = PROBE_MS): Promise<void> {
  return within(upstream, withinMs, ({ signal }) => knock(upstream, signal));
}

/** Reads a REST API's operations from its OpenAPI document. Undefined if that is known not to have changed. */
export async function surveyApi(
  upstream: Upstream,
  wanted: Wanted,
  greetWithinMs: number,
): Promise<Survey | undefined> {
  await probeApi(upstream, greetWithinMs);
  const read = await within(upstream, DOCUMENT_MS, ({ signal }) => readDocument(upstream, wanted, signal));
  if (!read) return undefined;
  const { document, etag } = read;
  const survey: Survey = {
    link: { ...NO_LINK, version: String(document.openapi) },
    transport: "openapi",
    capabilities: { tools: {} },
    instructions: null,
    etag,
    entries: [],
    bytes: 0,
    warnings: [],
  };
  const warn = (warning: string): void => {
    if (survey.warnings.length < MAX_WARNINGS) survey.warnings.push(masked(warning, upstream.mask));
  };
  for (const [name, tool] of toolsIn(document, warn)) {
    const entry = vet("tool", name, tool);
    // Some APIs fill their document's defaults with the key that asked for it.
    survey.entries.push({ ...entry, definition: masked(entry.definition, upstream.mask) });
    survey.bytes += entry.definition.length;
    checkSize(upstream, survey);
  }
  return survey;
}
