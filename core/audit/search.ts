import { and, desc, eq, gte, inArray, lt, lte, max, min, or, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { calls, DAY, rollups } from "../../schema/audit.ts";
import type { Outcome } from "../calls/record.ts";
import { batch, type Database } from "../storage/database.ts";

/** No statement examines more rows than this, so writes and other reads are never kept waiting. */
const STEP_ROWS = 2000;
const MAX_STEPS = 10;
/** A page stops short of what a libSQL server will send in one response. */
const PAGE_BYTES = 3_000_000;

/** The ids from `from` up to, but not including, `before`. */
export interface Range {
  from: string;
  before: string;
}

export interface CallFilter extends Range {
  workspaceId?: string;
  userId?: string;
  keyId?: string;
  server?: string;
  tool?: string;
  outcome?: Outcome;
}

export type StoredCall = typeof calls.$inferSelect;
type Hit = Pick<StoredCall, "id" | "size">;

export function outcomeOf({ outcome, overdueAt }: StoredCall): Outcome {
  return outcome === "running" && overdueAt < Date.now() ? "unknown" : outcome;
}

const contains = (column: SQLiteColumn, part: string | undefined): SQL | undefined =>
  part ? sql`instr(lower(${column}), lower(${part})) > 0` : undefined;

/** The stretches of the log that can hold a match. The daily roll-ups know where each tool and outcome occurs. */
async function rangesToSearch(audit: Database, filter: CallFilter): Promise<Range[]> {
  const { from, before, workspaceId, server, tool, outcome } = filter;
  if (!server && !tool && !outcome) return [{ from, before }];
  const days = await audit
    .select({ first: min(rollups.firstId), last: max(rollups.lastId) })
    .from(rollups)
    .where(
      and(
        eq(rollups.span, DAY),
        workspaceId ? eq(rollups.workspaceId, workspaceId) : undefined,
        outcome && inArray(rollups.outcome, outcome === "unknown" ? [outcome, "running"] : [outcome]),
        contains(rollups.serverName, server),
        tool ? or(eq(rollups.toolName, ""), contains(rollups.toolName, tool)) : undefined,
        lt(rollups.firstId, before),
        gte(rollups.lastId, from),
      ),
    )
    .groupBy(rollups.start)
    .orderBy(desc(rollups.start))
    .limit(MAX_STEPS + 1);
  return days.map(({ first, last }) => ({
    from: first && first > from ? first : from,
    before: last && last < before ? `${last}~` : before,
  }));
}

/** Examines the newest rows of a range. `floor` is the last id that it looked at, unless it saw them all. */
async function step(audit: Database, filter: CallFilter, { from, before }: Range, limit: number) {
  const owners = [
    [calls.keyId, filter.keyId],
    [calls.userId, filter.userId],
    [calls.workspaceId, filter.workspaceId],
  ] as const;
  const [narrowest, ...others] = owners.filter(([, id]) => id);
  const indexed = and(narrowest && sql`${narrowest[0]} = ${narrowest[1]}`, lt(calls.id, before));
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
    // The plus keeps SQLite from walking another index than the one that the floor was counted in.
    ...others.map(([column, id]) => sql`+${column} = ${id}`),
    filter.outcome && eq(outcome, filter.outcome),
    contains(calls.serverName, filter.server),
    contains(calls.toolName, filter.tool),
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
  const chosen = sql`${calls.id} in (select value from json_each(${JSON.stringify(ids)}))`;
  return { rows: await audit.select().from(calls).where(chosen).orderBy(desc(calls.id)), next };
}
