// A grant is stored against a server's id, so it stays on a server whose name a registration takes.
import { and, gt, isNull, or, type SQL, sql } from "drizzle-orm";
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

/** The ids of the servers that a registration under this name would shadow. */
export async function namesakesOf(context: Context, name: string): Promise<string[]> {
  return (await knownServers(context)).flatMap((server) => (server.name === name ? server.id : []));
}

/** Who in the workspace has a grant on one of these servers, such as "group Developers". */
async function holdersOf({ platform, store }: Context, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const isOnOne = (grants: SQLiteColumn): SQL =>
    sql`exists (select 1 from json_tree(${grants}) as part where part.key = 'serverId' and part.atom in ${ids})`;
  const called = (kind: string, name: SQL | SQLiteColumn) => ({
    holder: sql<string>`${kind} || ' ' || ${name}`,
  });
  const found = await batch(everyWorkspace(platform), [
    store.pick(called("person", sql`coalesce(email, name, id)`), users, isOnOne(users.grants)),
    store.pick(called("group", groups.name), groups, isOnOne(groups.grants)),
    // Asked for apart, each kind is a stretch of an index, which passes over the keys that have ended.
    ...[isNull(keys.expiresAt), gt(keys.expiresAt, Date.now())].map((unexpired) =>
      store.pick(
        called("key", keys.name),
        keys,
        and(isNull(keys.revokedAt), unexpired, isOnOne(keys.grants)),
      ),
    ),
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
export async function shadowWarning(
  context: Context,
  name: string,
  namesakes: string[],
): Promise<string | undefined> {
  const holders = await holdersOf(context, namesakes);
  if (holders.length === 0) return undefined;
  const rest = holders.length > NAMED_HOLDERS ? ` and ${holders.length - NAMED_HOLDERS} more` : "";
  return `This shadows another server "${name}", and takes over no grant on it. These held one, which gives no tool meanwhile: ${holders.slice(0, NAMED_HOLDERS).join(", ")}${rest}.`;
}
