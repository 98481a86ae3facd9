import { z } from "zod";
import type { Grant } from "../../schema/access.ts";
import { type Caller, holdsPartOf, holdsServer, holdsTool, PATCHBAY } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { leaseOf } from "../calls/leases.ts";
import { invalidField } from "../failure.ts";
import { type Directory, directoryOf, type Source } from "../registry/directory.ts";
import { readServers } from "../registry/servers.ts";
import { formatGrant, parseGrant } from "./grammar.ts";

export const grantList = z
  .array(z.string().max(20_000))
  .max(500)
  .describe('Such as "github", "github@read", "github@read+create_issue" or "docs@search+fetch"');

/** People copy a tool's name from wherever they see it. A grant holds the one that the server uses. */
export function ownName(source: Source, written: string): string | undefined {
  if (source.entries.some(({ settings }) => settings?.name === written)) return written;
  const published = [...source.tools.values()].find(({ publishedName }) => publishedName === written);
  return (source.tools.get(written) ?? published)?.name;
}

function resolveGrant(directory: Directory, holder: Caller, text: string): Grant {
  const { server, group, tools: written } = parseGrant(text);
  const refuse = (problem: string) => invalidField("grants", `"${text}" ${problem}`);
  const source = directory.sources.get(server);
  if (!source || !holdsPartOf(holder, source.id)) {
    throw refuse(
      `names the server "${server}", which does not exist, is disabled, or is not granted to the holder.`,
    );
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
  const tools = written.map((word) => {
    const name = ownName(source, word) ?? (unlisted ? word : undefined);
    const toolGroup = offered.find((tool) => tool.name === name)?.group ?? "write";
    if (name !== undefined && holdsTool(holder, source.id, { name, group: toolGroup })) return name;
    throw refuse(
      `names the tool "${word}", which "${server}" does not have or which is not granted to the holder.`,
    );
  });
  return { serverId: source.id, group, tools };
}

/** Turns written grants into stored ones. Each must name something that exists and that `holder` has. */
export async function resolveGrants(
  context: Context,
  texts: string[],
  holder = context.caller,
): Promise<Grant[]> {
  await leaseOf(context.platform, context.caller.workspace.id, "latest");
  const directory = await directoryOf(context);
  return texts.map((text) => resolveGrant(directory, holder, text));
}

/** Returns a function that writes stored grants out. Those on a server that is gone give nothing and are left out. */
export async function grantWriter({ platform, caller }: Context): Promise<(grants: Grant[]) => string[]> {
  const known = [
    PATCHBAY,
    ...(await readServers(platform, caller.workspace.id)).map(({ registration }) => registration),
  ];
  const names = new Map(known.map(({ id, name }) => [id, name]));
  return (grants) =>
    grants.flatMap(({ serverId, ...given }) => {
      const server = names.get(serverId);
      return server ? formatGrant({ server, ...given }) : [];
    });
}
