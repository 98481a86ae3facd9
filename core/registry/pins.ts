import { and, eq, exists, type SQL, sql } from "drizzle-orm";
import { approvedTools } from "../../schema/pinning.ts";
import { entries, servers } from "../../schema/registry.ts";
import type { Database, Query } from "../storage/database.ts";

export const HELD = "It is new or has changed, and its server is pinned: an admin has to approve it.";

/** Joins an entry to the approval of that very version, in whoever's list it stands. */
export const approvalOfEntry = and(
  eq(approvedTools.serverId, entries.serverId),
  eq(approvedTools.name, entries.name),
  eq(approvedTools.version, entries.version),
);

/** A server's tools, in all of its lists. */
export const toolsOf = (serverId: string): SQL | undefined =>
  and(eq(entries.serverId, serverId), eq(entries.kind, "tool"));

/**
 * The writes that approve some of the tools that a server lists. They replace the approvals of those tools' versions
 * that nobody is shown any more, so that a server cannot go back to one unseen.
 */
export function approve(database: Database, serverId: string, which: SQL): Query[] {
  const chosen = and(toolsOf(serverId), which);
  const replaced = and(
    eq(approvedTools.serverId, serverId),
    sql`${approvedTools.name} in ${database.select({ name: entries.name }).from(entries).where(chosen)}`,
    sql`${approvedTools.version} not in ${database.select({ version: entries.version }).from(entries).where(toolsOf(serverId))}`,
  );
  const rows = sql`select server_id, name, version, definition, ${Date.now()} from ${entries} where ${chosen}`;
  return [
    database.delete(approvedTools).where(replaced),
    database.insert(approvedTools).select(rows).onConflictDoNothing(),
  ];
}

/** The writes that go before a server's flag is set. Pinning accepts what it lists; pinning it again accepts nothing. */
export function setPin(database: Database, serverId: string, pinned: boolean): Query[] {
  if (!pinned) return [database.delete(approvedTools).where(eq(approvedTools.serverId, serverId))];
  const unpinned = and(eq(servers.id, serverId), eq(servers.pinned, false));
  return approve(database, serverId, exists(database.select().from(servers).where(unpinned)));
}
