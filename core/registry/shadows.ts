// A grant is stored against a server's id, so it stays on a server whose name a registration takes.
import { and, isNull, or, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { groups, keys, users } from "../../schema/access.ts";
import { agents } from "../../schema/agents.ts";
import { servers } from "../../schema/registry.ts";
import { nativeServer } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { inPrecedence, offeredTo } from "./servers.ts";

export interface KnownServer {
  id: string;
  name: string;
  /** Whether callers get another server under this name. */
  shadowed: boolean;
}

/** Every server that a grant of the workspace can be on, the native ones included. Of namesakes, the last is in force. */
export async function knownServers({ platform, caller }: Context): Promise<KnownServer[]> {
  const { id, name, workspaceId } = servers;
  const [operations, rows] = await Promise.all([
    platform.operations(),
    everyWorkspace(platform)
      .select({ id, name, workspaceId })
      .from(servers)
      .where(offeredTo(caller.workspace.id)),
  ]);
  const native = new Map(operations.map(nativeServer).map((server) => [server.id, server]));
  const all = [...native.values(), ...inPrecedence(platform.settings, rows, caller.workspace.id)];
  const inForce = new Map(all.map(({ id, name }) => [name, id]));
  return all.map(({ id, name }) => ({ id, name, shadowed: inForce.get(name) !== id }));
}

/** Who in the workspace has a grant on a shadowed server of this name, such as "group Developers". */
async function holdersOfShadowed(context: Context, name: string): Promise<string[]> {
  const { platform, store } = context;
  const hidden = (await knownServers(context)).filter((server) => server.shadowed && server.name === name);
  if (hidden.length === 0) return [];
  const ids = hidden.map(({ id }) => id);
  const isOnOne = (grants: SQLiteColumn): SQL =>
    sql`exists (select 1 from json_tree(${grants}) as part where part.key = 'serverId' and part.atom in ${ids})`;
  const called = (kind: string, name: SQL | SQLiteColumn) => ({
    holder: sql<string>`${kind} || ' ' || ${name}`,
  });
  const found = await batch(everyWorkspace(platform), [
    store.pick(called("person", sql`coalesce(email, name, id)`), users, isOnOne(users.grants)),
    store.pick(called("group", groups.name), groups, isOnOne(groups.grants)),
    store.pick(called("key", keys.name), keys, and(isNull(keys.revokedAt), isOnOne(keys.grants))),
    store.pick(
      called("agent", agents.name),
      agents,
      and(isNull(agents.deletedAt), or(isOnOne(agents.grants), isOnOne(agents.stageGrants))),
    ),
  ]);
  return found.flatMap((rows) => rows.map(({ holder }) => holder).sort());
}

const NAMED_HOLDERS = 20;

/** The same as a sentence, if there is anyone. */
export async function shadowWarning(context: Context, name: string): Promise<string | undefined> {
  const holders = await holdersOfShadowed(context, name);
  if (holders.length === 0) return undefined;
  const rest = holders.length > NAMED_HOLDERS ? ` and ${holders.length - NAMED_HOLDERS} more` : "";
  return `This shadows another server "${name}", and takes over no grant on it. These held one, which gives no tool now: ${holders.slice(0, NAMED_HOLDERS).join(", ")}${rest}.`;
}
