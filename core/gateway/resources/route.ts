import type { Context } from "../../calls/context.ts";
import { Failure } from "../../failure.ts";
import type { Source } from "../../registry/directory.ts";
import type { Server } from "../../registry/servers.ts";
import type { Endpoint } from "../request.ts";
import { declared, type View, viewOf } from "../visibility.ts";
import { linkerOf } from "./provenance.ts";
import { claimants, type Shelf, shelfOf } from "./shelf.ts";
import { qualify, unqualify } from "./uris.ts";

const MAX_SUGGESTIONS = 10;

/** Where a URI leads, with `uri` as its server knows it. A refusal names the server for the audit, where it can. */
export type ResourceRoute =
  | { source: Source; server: Server; uri: string }
  | { source: Source | undefined; uri: string; refusal: Failure };

/** The only server at the endpoint that has resources, if there is just one: every URI must then be its own. */
export function soleProvider({ directory, endpoint }: View): Source | undefined {
  if (endpoint.server !== null) return directory.sources.get(endpoint.server);
  const providers = [...directory.sources.values()].filter((source) => declared(source, "resources"));
  return providers.length === 1 ? providers[0] : undefined;
}

function choices(sources: Source[], uri: string): string {
  return sources
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => qualify(name, uri.slice(0, 200)))
    .join(" or ");
}

/** The same words whether or not the resource exists. */
function notFound({ holdings, shared }: Shelf, uri: string): Failure {
  const askable = holdings.filter(({ whole }) => whole).map(({ source }) => source);
  const advice =
    shared && askable.length > 0 && !unqualify(uri)
      ? `. To ask a server for a URI that it does not list, use ${choices(askable, uri)}`
      : "";
  return new Failure("unknown_name", `Resource not found: ${uri.slice(0, 200)}${advice}`);
}

/** The server that a URI belongs to when none of the caller's own claims it. */
async function unclaimedSource(context: Context, view: View, uri: string): Promise<Source | undefined> {
  const sole = soleProvider(view);
  if (sole || view.endpoint.server !== null) return sole;
  const id = await linkerOf(context, uri);
  return view.directory.sources.values().find((source) => source.id === id);
}

/** Finds the server behind a URI or a template as the caller was shown it, under the caller's grants. */
export async function routeResource(
  context: Context,
  endpoint: Endpoint,
  shown: string,
): Promise<ResourceRoute> {
  const view = await viewOf(context, endpoint);
  const shelf = shelfOf(view);
  const qualified = shelf.shared ? unqualify(shown) : undefined;
  const uri = qualified?.uri ?? shown;
  const claiming = qualified ? [] : claimants(shelf, uri);
  if (claiming.length > 1) {
    const message = `Several servers have the resource ${uri.slice(0, 200)}. Use ${choices(claiming, uri)}`;
    return { source: undefined, uri, refusal: new Failure("invalid_input", message) };
  }

  const source = qualified
    ? view.directory.sources.get(qualified.server)
    : (claiming[0] ?? (await unclaimedSource(context, view, uri)));
  const holding = shelf.holdings.find((one) => one.source === source);
  if (source?.server && (holding?.whole || holding?.uris.has(uri)))
    return { source, server: source.server, uri };
  const lister = () =>
    view.directory.sources.values().find(({ entries }) => entries.some(({ name }) => name === uri));
  return { source: source ?? lister(), uri, refusal: notFound(shelf, shown) };
}
