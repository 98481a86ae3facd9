import { z } from "zod";
import type { Grant } from "../../schema/access.ts";
import { type Caller, holdsPartOf, holdsServer, holdsTool } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { leaseOf } from "../calls/leases.ts";
import { invalidField } from "../failure.ts";
import { directoryOf, disabledSources, type Source } from "../registry/directory.ts";
import { type KnownServer, knownServers } from "../registry/shadows.ts";
import { formatGrant, parseGrant, parseWhole, SHADOWED, shadowedName, type WrittenGrant } from "./grammar.ts";

export const grantList = z
  .array(z.string().max(20_000))
  .max(500)
  .describe('Such as "github", "github@read", "github@read+pr_create" or "docs@search+fetch"');

/** People copy a tool's name from wherever they see it. A grant holds the one that the server uses. */
export function ownName(source: Source, written: string): string | undefined {
  if (source.entries.some(({ settings }) => settings?.name === written)) return written;
  const published = [...source.tools.values()].find(({ publishedName }) => publishedName === written);
  return (source.tools.get(written) ?? published)?.name;
}

/** A registered server that shadows a native one does not take on its default scope. */
export function parseGrantOn(sources: ReadonlyMap<string, Source>, text: string): WrittenGrant {
  return parseWhole(text, (name) => sources.get(name)?.server !== undefined);
}

interface Granting {
  /** Who must hold what is granted. */
  holder: Caller;
  /** The grants that are being replaced. A tool in them can stay, although its server has stopped listing it. */
  before: Grant[];
}

function resolveGrant(sources: Map<string, Source>, { holder, before }: Granting, text: string): Grant {
  const { server, group, tools: written } = parseGrantOn(sources, text);
  const refuse = (problem: string) => invalidField("grants", `"${text}" ${problem}`);
  const source = sources.get(server);
  if (!source || !holdsPartOf(holder, source.id)) {
    throw refuse(`names the server "${server}", which does not exist or is not granted to the holder.`);
  }
  const offered = [...source.tools.values()];
  const exceeds =
    group === "write"
      ? !holdsServer(holder, source.id)
      : group === "read" &&
        offered.some(
          (tool) =>
            tool !== source.invitation && tool.group === "read" && !holdsTool(holder, source.id, tool),
        );
  if (exceeds) throw refuse("gives more than the holder has. Name only what is granted to them.");

  // A server that has never answered may well have the tools. Until it does, the grant gives nothing.
  // So may a personal one, for other people than whoever grants them.
  const { server: upstream } = source;
  const unlisted = upstream && (!upstream.listing?.digest || upstream.registration.personal);
  const kept = before.flatMap(({ serverId, tools }) => (serverId === source.id ? tools : []));
  const tools = written.map((word) => {
    const name = ownName(source, word) ?? (unlisted || kept.includes(word) ? word : undefined);
    const toolGroup = offered.find((tool) => tool.name === name)?.group ?? "write";
    if (name !== undefined && holdsTool(holder, source.id, { name, group: toolGroup })) return name;
    throw refuse(
      `names the tool "${word}", which "${server}" does not have or which is not granted to the holder.`,
    );
  });
  return { serverId: source.id, group, tools };
}

/** Anyone may keep such a grant. Its tools cannot be checked, so only someone who holds everything may make one. */
function resolveShadowed(known: KnownServer[], { holder, before }: Granting, text: string): Grant {
  const { server, group, tools } = parseGrant(text);
  const refuse = (problem: string) => invalidField("grants", `"${text}" ${problem}`);
  const hidden = known.filter(({ name, shadowed }) => shadowed && name === shadowedName(server));
  const kept = hidden.find(({ id }) => {
    const held = before.filter(({ serverId }) => serverId === id);
    const hasGroup = held.some((grant) => !group || grant.group === group || grant.group === "write");
    return hasGroup && tools.every((tool) => held.some((grant) => grant.tools.includes(tool)));
  });
  const target = kept ?? (holder.layers.length === 0 ? hidden.at(-1) : undefined);
  if (!target) throw refuse("names no server that is shadowed, or none that is granted to the holder.");
  return { serverId: target.id, group, tools };
}

/** Turns written grants into stored ones. Each must name something that exists, if only on a disabled server. */
export async function resolveGrants(
  context: Context,
  texts: string[],
  { holder = context.caller, before = [] }: Partial<Granting> = {},
): Promise<Grant[]> {
  const { platform, caller } = context;
  await leaseOf(platform, caller.workspace.id, "latest");
  const sources = new Map((await directoryOf(context)).sources);
  const absent = texts.map((text) => parseGrant(text).server).filter((name) => !sources.has(name));
  for (const source of await disabledSources(platform, caller.workspace.id, absent))
    sources.set(source.name, source);
  const known = absent.some(shadowedName) ? await knownServers(context) : [];
  return texts.map((text) =>
    shadowedName(parseGrant(text).server)
      ? resolveShadowed(known, { holder, before }, text)
      : resolveGrant(sources, { holder, before }, text),
  );
}

/** Returns a function that writes stored grants out. Those on a server that is gone give nothing and are left out. */
export async function grantWriter(context: Context): Promise<(grants: Grant[]) => string[]> {
  const known = await knownServers(context);
  const names = new Map(known.map(({ id, name, shadowed }) => [id, shadowed ? SHADOWED + name : name]));
  return (grants) =>
    grants.flatMap(({ serverId, ...given }) => {
      const server = names.get(serverId);
      return server ? formatGrant({ server, ...given }) : [];
    });
}
