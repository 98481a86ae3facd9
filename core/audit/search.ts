import { and, desc, eq, gte, lt, lte, sql } from "drizzle-orm";
import { calls } from "../../schema/audit.ts";
import type { Outcome } from "../calls/record.ts";
import { among, batch, type Database } from "../storage/database.ts";
import { type CallFilter, equals, MAX_STEPS, nameTest, type Range, rangesToSearch } from "./filter.ts";

/** No statement examines more rows than this, so writes and other reads are never kept waiting. */
const STEP_ROWS = 2000;
/** A page stops short of what a libSQL server will send in one response. */
const PAGE_BYTES = 3_000_000;

export type StoredCall = typeof calls.$inferSelect;
type Hit = Pick<StoredCall, "id" | "size">;

export function outcomeOf({ outcome, overdueAt }: StoredCall): Outcome {
  return outcome === "running" && overdueAt < Date.now() ? "unknown" : outcome;
}

/** Examines the newest rows of a range. `floor` is the last id that it looked at, unless it saw them all. */
async function step(audit: Database, filter: CallFilter, { from, before }: Range, limit: number) {
  const indexed = and(equals(calls.workspaceId, filter.workspaceId), lt(calls.id, before));
  const floor = audit
    .select({ id: calls.id })
    .from(calls)
    .where(and(indexed, gte(calls.id, from)))
    .orderBy(desc(calls.id))
    .limit(1)
    .offset(STEP_ROWS - 1);
  const outcome = sql`iif(${and(eq(calls.outcome, "running"), lte(calls.overdueAt, Date.now()))}, 'unknown', ${calls.outcome})`;
  const matches = and(
    indexed,
    gte(calls.id, sql`coalesce(${floor}, ${from})`),
    equals(calls.userId, filter.userId),
    equals(calls.keyId, filter.keyId),
    equals(calls.agentName, filter.agent),
    equals(calls.executionId, filter.executionId),
    filter.outcome && eq(outcome, filter.outcome),
    nameTest(filter)(calls.serverName, filter.server),
    nameTest(filter)(calls.toolName, filter.tool),
  );
  const newest = audit.select({ id: calls.id, size: calls.size }).from(calls).where(matches);
  const [hits, [last]] = await batch(audit, [newest.orderBy(desc(calls.id)).limit(limit), floor]);
  return { hits, floor: last?.id };
}

/** Up to `limit` matches, and the id below which nothing has been looked at yet, if the search gave up. */
async function scan(audit: Database, filter: CallFilter, limit: number): Promise<[Hit[], string | null]> {
  const ranges = await rangesToSearch(audit, filter);
  const found: Hit[] = [];
  for (let steps = 0; ranges[0] && steps < MAX_STEPS && found.length < limit; steps++) {
    const { hits, floor } = await step(audit, filter, ranges[0], limit - found.length);
    found.push(...hits);
    if (floor) ranges[0].before = floor;
    else ranges.shift();
  }
  return [found, ranges[0]?.before ?? null];
}

/** A page of calls, newest first. It can be short or empty while `next` says that there is more to search. */
export async function searchCalls(
  audit: Database,
  filter: CallFilter,
  limit: number,
): Promise<{ rows: StoredCall[]; next: string | null }> {
  const [found, unsearched] = await scan(audit, filter, limit + 1);
  const ids: string[] = [];
  let bytes = 0;
  for (const { id, size } of found.slice(0, limit)) {
    bytes += size;
    if (bytes <= PAGE_BYTES) ids.push(id);
  }
  const next = ids.length < found.length ? (ids.at(-1) ?? null) : unsearched;
  if (ids.length === 0) return { rows: [], next };
  return { rows: await audit.select().from(calls).where(among(calls.id, ids)).orderBy(desc(calls.id)), next };
}
