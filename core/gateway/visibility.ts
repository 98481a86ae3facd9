import { type Caller, holdsPartOf, holdsServer, holdsTool } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { reasonToRefuse } from "../calls/perform.ts";
import { Failure } from "../failure.ts";
import { asObject, type JsonObject } from "../json.ts";
import type { StoredEntry } from "../registry/contents.ts";
import { type Directory, directoryOf, type Source, type Tool } from "../registry/directory.ts";
import type { Endpoint } from "./request.ts";

/** All that decides what a caller sees. */
export interface View {
  directory: Directory;
  caller: Caller;
  endpoint: Endpoint;
}

export async function viewOf(context: Context, endpoint: Endpoint): Promise<View> {
  return { directory: await directoryOf(context), caller: context.caller, endpoint };
}

/** The one check behind both listing a tool and calling it. */
export function mayUse(caller: Caller, tool: Tool): boolean {
  if (tool === tool.source.invitation) return holdsPartOf(caller, tool.source.id);
  if (tool.operation?.tool === "run" && !caller.run) return false;
  return tool.operation ? !reasonToRefuse(caller, tool.operation) : holdsTool(caller, tool.source.id, tool);
}

/** Every tool at an endpoint, granted or not, by the name that it has there. */
export function toolsAt(directory: Directory, { server }: Endpoint): ReadonlyMap<string, Tool> {
  return server === null ? directory.tools : (directory.sources.get(server)?.tools ?? new Map());
}

/** A client may still call a tool that it listed before its account was disconnected. That call gets the link too. */
function invitationFor(directory: Directory, { server }: Endpoint, name: string): Tool | undefined {
  return directory.sources.get(server ?? name.split("__", 1).join())?.invitation;
}

/** The tool that a call by this name goes to, granted or not. */
export function toolNamed(directory: Directory, endpoint: Endpoint, name: string): Tool | undefined {
  return toolsAt(directory, endpoint).get(name) ?? invitationFor(directory, endpoint, name);
}

/** The hidden or held-back tool that would have this name, so that the audit can say what a refused call was after. */
export function withheldTool(
  directory: Directory,
  { server }: Endpoint,
  name: string,
): Pick<Tool, "source" | "name"> | undefined {
  for (const source of directory.sources.values()) {
    if ((server ?? source.name) !== source.name) continue;
    const entry = source.entries.find(
      ({ settings }) =>
        settings && name === (server ? (settings.alias ?? settings.name) : settings.publishedName),
    );
    if (entry) return { source, name: entry.name };
  }
  return undefined;
}

/** The tools that the caller may use at an endpoint, by the names that they have there. */
export function grantedTools({ directory, caller, endpoint }: View): [name: string, tool: Tool][] {
  return [...toolsAt(directory, endpoint)].filter(([, tool]) => mayUse(caller, tool));
}

/** A server's prompts, resources or templates, without those that are held back. */
export function entriesOf({ entries }: Source, kind: StoredEntry["kind"]): StoredEntry[] {
  return entries.filter((entry) => entry.kind === kind && !entry.problem);
}

/** What an upstream declared of a capability at its last sync, if it has it. */
export function declared({ server }: Source, capability: string): JsonObject | undefined {
  const features = server?.listing?.capabilities?.[capability];
  return features ? asObject(features) : undefined;
}

/** The servers at an endpoint of which the caller holds anything. */
export function sourcesAt(directory: Directory, caller: Caller, { server }: Endpoint): Source[] {
  return [...directory.sources.values()].filter(
    ({ id, name }) => (server ?? name) === name && holdsPartOf(caller, id),
  );
}

/** Those of them that the caller can really use: two layers of grants may name a server and share none of its tools. */
export function heldSources({ directory, caller, endpoint }: View): Source[] {
  return sourcesAt(directory, caller, endpoint).filter(
    ({ id, server, tools }) =>
      (server && holdsServer(caller, id)) || tools.values().some((tool) => mayUse(caller, tool)),
  );
}

/** The same words whether or not the thing exists. */
export function unknownName(kind: "tool" | "prompt", name: string): Failure {
  return new Failure("unknown_name", `Unknown ${kind}: ${name.slice(0, 200)}`);
}
