import { type Caller, holdsServer } from "../../calls/caller.ts";
import type { StoredEntry } from "../../registry/contents.ts";
import type { Source } from "../../registry/directory.ts";
import { perRights } from "../per-rights.ts";
import { declared, entriesOf, mayUse, sourcesAt } from "../visibility.ts";
import { fits, overlap, type Pattern, patternOf, qualify, unqualify } from "./uris.ts";
import { widgetReferences } from "./widgets.ts";

/** What a caller holds of one server's resources. */
interface Holding {
  source: Source;
  /** With the whole server, any URI may be asked of it. Otherwise only those in `uris`. */
  whole: boolean;
  resources: StoredEntry[];
  templates: StoredEntry[];
  /** The URIs that it lists or that its granted tools refer to, and the text of its templates. */
  uris: Set<string>;
  patterns: Pattern[];
}

/** The resources that a caller can reach at an endpoint. */
export interface Shelf {
  holdings: Holding[];
  /** Whether servers share the endpoint, and so URIs may need qualifying. */
  shared: boolean;
}

function holdingOf(caller: Caller, source: Source): Holding {
  const whole = holdsServer(caller, source.id);
  const granted = [...source.tools.values()].filter((tool) => mayUse(caller, tool));
  const widgets = new Set(
    granted.flatMap((tool) => widgetReferences(tool.definition())).map(({ uri }) => uri),
  );
  const resources = entriesOf(source, "resource").filter(({ name }) => whole || widgets.has(name));
  const templates = whole ? entriesOf(source, "template") : [];
  const uris = new Set([...widgets, ...[...resources, ...templates].map(({ name }) => name)]);
  return {
    source,
    whole,
    resources,
    templates,
    uris,
    patterns: templates.map(({ name }) => patternOf(name)),
  };
}

export const shelfOf = perRights(
  ({ directory, caller, endpoint }): Shelf => ({
    holdings: sourcesAt(directory, caller, endpoint)
      .filter((source) => declared(source, "resources"))
      .map((source) => holdingOf(caller, source)),
    shared: endpoint.server === null,
  }),
);

/** The servers that name a URI, or failing that, those with a template that it fits. */
export function claimants({ holdings }: Shelf, uri: string): Source[] {
  const naming = holdings.filter(({ uris }) => uris.has(uri));
  const found =
    naming.length > 0 ? naming : holdings.filter(({ patterns }) => patterns.some((one) => fits(one, uri)));
  return found.map(({ source }) => source);
}

/** A server's URI as the caller is shown it: unchanged, unless a read of that could lead to another server. */
export function publishedUri(shelf: Shelf, source: Source, uri: string): string {
  const contested =
    shelf.shared && (unqualify(uri) || claimants(shelf, uri).some((other) => other !== source));
  return contested ? qualify(source.name, uri) : uri;
}

/** Likewise for a template, which gives way if any URI made from it could lead to another server. */
export function publishedTemplate(shelf: Shelf, source: Source, template: string): string {
  const pattern = patternOf(template);
  const contests = (other: Holding): boolean =>
    other.source !== source &&
    (other.patterns.some((one) => overlap(one, pattern)) ||
      other.uris.values().some((uri) => fits(pattern, uri)));
  const contested = shelf.shared && (unqualify(template) || shelf.holdings.some(contests));
  return contested ? qualify(source.name, template) : template;
}
