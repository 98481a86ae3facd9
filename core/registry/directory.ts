import QuickLRU from "quick-lru";
import { PATCHBAY } from "../calls/caller.ts";
import { coalescer } from "../calls/coalesce.ts";
import type { Context } from "../calls/context.ts";
import { leaseOf } from "../calls/leases.ts";
import type { Operation } from "../calls/operation.ts";
import { asObject, type JsonObject, parseJson } from "../json.ts";
import type { Platform } from "../platform.ts";
import { readContents, type StoredEntry } from "./contents.ts";
import { readServers, type Server } from "./servers.ts";

/** A server as callers meet it, whether it is an upstream or built in. */
export interface Source {
  id: string;
  name: string;
  /** Absent for a built-in server. */
  server?: Server;
  /** All its stored entries, including those that are hidden or held back. */
  entries: StoredEntry[];
  /** The tools that can be called, by their names on `/mcp-proxy/<server>`. */
  tools: Map<string, Tool>;
}

export interface Tool {
  source: Source;
  /** The name that its server knows it by, which grants and the audit also use. */
  name: string;
  /** Its name on `/mcp`. */
  publishedName: string;
  group: string;
  /** What runs it, if it is built in. */
  operation?: Operation;
  definition(): JsonObject;
}

/** Everything that a workspace's callers can be granted. An isolate keeps it for as long as its version stands. */
export interface Directory {
  version: number;
  /** By name. */
  sources: Map<string, Source>;
  /** By published name. This map is the only way from a name to a server: names are never taken apart. */
  tools: Map<string, Tool>;
}

const directories = new QuickLRU<string, Directory>({ maxSize: 100 });
const loads = coalescer<Directory>();

function builtInSource(operations: readonly Operation[]): Source {
  const source: Source = { ...PATCHBAY, entries: [], tools: new Map() };
  for (const operation of operations.filter(({ tool }) => tool)) {
    const { name, description, group, input } = operation;
    const definition = (): JsonObject => ({
      name,
      description,
      inputSchema: input.toJSONSchema({ io: "input" }),
      annotations: {
        readOnlyHint: group === "read",
        destructiveHint: group !== "read" && !operation.creates,
      },
    });
    source.tools.set(name, { source, name, publishedName: name, group, operation, definition });
  }
  return source;
}

function upstreamSource(server: Server, entries: StoredEntry[]): Source {
  const { id, name } = server.registration;
  const source: Source = { id, name, server, entries, tools: new Map() };
  for (const { settings, problem, definition } of entries) {
    if (!settings || settings.hidden || problem) continue;
    const { description } = settings;
    source.tools.set(settings.alias ?? settings.name, {
      source,
      name: settings.name,
      publishedName: settings.publishedName,
      group: settings.readOnly ? "read" : "write",
      definition: () => ({ ...asObject(parseJson(definition)), ...(description && { description }) }),
    });
  }
  return source;
}

/** A server from the settings, or an instance server whose credential has just arrived, need not wait for the cron. */
function awaitsSync({ registration, credential, holder, listing }: Server): boolean {
  if (!listing) return registration.origin === "env" || holder !== "";
  return credential !== undefined && credential.updatedAt > listing.checkedAt;
}

async function loadDirectory(platform: Platform, workspaceId: string, version: number): Promise<Directory> {
  const [all, operations] = await Promise.all([readServers(platform, workspaceId), platform.operations()]);
  const enabled = all.filter(({ registration }) => registration.enabled);

  const previous = directories.get(workspaceId);
  const keptEntries = ({ registration, holder, listing }: Server): StoredEntry[] | undefined => {
    if (!listing?.digest) return [];
    const { id, server, entries } = previous?.sources.get(registration.name) ?? {};
    const same =
      id === registration.id && server?.holder === holder && server.listing?.revision === listing.revision;
    return same ? entries : undefined;
  };
  const read = await readContents(
    platform,
    enabled.filter((server) => !keptEntries(server)),
  );
  const sources = [
    builtInSource(operations),
    ...enabled.map((server) => upstreamSource(server, read.get(server) ?? keptEntries(server) ?? [])),
  ];

  const due = enabled.filter(awaitsSync);
  if (due.length > 0)
    platform.defer(import("./sync.ts").then(({ syncServers }) => syncServers(platform, due)));

  const directory = {
    version,
    sources: new Map(sources.map((source) => [source.name, source])),
    tools: new Map(
      sources.flatMap(({ tools }) => [...tools.values()]).map((tool) => [tool.publishedName, tool]),
    ),
  };
  if (version >= (directories.get(workspaceId)?.version ?? 0)) directories.set(workspaceId, directory);
  return directory;
}

export async function directoryOf({
  platform,
  caller,
}: Pick<Context, "platform" | "caller">): Promise<Directory> {
  const { id } = caller.workspace;
  const { directory: version } = await leaseOf(platform, id, "leased");
  const kept = directories.get(id);
  if (kept && kept.version >= version) return kept;
  return loads(platform, `${id} ${version}`, () => loadDirectory(platform, id, version));
}
