import { type Caller, holdsPartOf, holdsTool } from "../calls/caller.ts";
import { reasonToRefuse } from "../calls/perform.ts";
import type { Directory, Source, Tool } from "../registry/directory.ts";
import type { Endpoint } from "./request.ts";

/** The one check behind both listing a tool and calling it. */
export function mayUse(caller: Caller, tool: Tool): boolean {
  return tool.operation ? !reasonToRefuse(caller, tool.operation) : holdsTool(caller, tool.source.id, tool);
}

/** Every tool at an endpoint, granted or not, by the name that it has there. */
export function toolsAt(directory: Directory, { server }: Endpoint): ReadonlyMap<string, Tool> {
  return server === null ? directory.tools : (directory.sources.get(server)?.tools ?? new Map());
}

/** The servers at an endpoint of which the caller holds anything. */
export function sourcesAt(directory: Directory, caller: Caller, { server }: Endpoint): Source[] {
  return [...directory.sources.values()].filter(
    ({ id, name }) => (server ?? name) === name && holdsPartOf(caller, id),
  );
}
