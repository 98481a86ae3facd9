import { and, desc, eq, gte, inArray, lt, or, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { allRollups, allSightings, DAY } from "../../schema/audit.ts";
import type { Outcome } from "../calls/record.ts";
import type { Database } from "../storage/database.ts";

/** The ids from `from` up to, but not including, `before`. */
export interface Range {
  from: string;
  before: string;
}

export interface CallFilter extends Range {
  workspaceId?: string;
  userId?: string;
  keyId?: string;
  agent?: string;
  executionId?: string;
  server?: string;
  tool?: string;
  outcome?: Outcome;
}

export const equals = (column: SQLWrapper, value: string | undefined): SQL | undefined =>
  value ? eq(column, value) : undefined;

export const contains = (column: SQLWrapper, part: string | undefined): SQL | undefined =>
  part ? sql`instr(lower(${column}), lower(${part})) > 0` : undefined;

/** For each day on which something matches, newest first, the ids from its first match to its last. */
function matchingDays(
  audit: Database,
  summary: typeof allRollups | typeof allSightings,
  { from, before, workspaceId }: CallFilter,
  matches: SQL | undefined,
): Promise<Range[]> {
  return audit
    .select({
      from: sql<string>`min(${summary.firstId})`,
      before: sql<string>`max(${summary.lastId}) || '~'`,
    })
    .from(summary)
    .where(
      and(
        matches,
        equals(summary.workspaceId, workspaceId),
        lt(summary.firstId, before),
        gte(summary.lastId, from),
      ),
    )
    .groupBy(summary.start)
    .orderBy(desc(summary.start));
}

const earlierId = (...ids: [string, string]): string => ids.sort()[0];
const laterId = (...ids: [string, string]): string => ids.sort()[1];

function overlap(these: Range[], those: Range[]): Range[] {
  return these.flatMap((a) =>
    those
      .filter((b) => a.from < b.before && b.from < a.before)
      .map((b) => ({
        from: laterId(a.from, b.from),
        before: earlierId(a.before, b.before),
      })),
  );
}

/** The stretches of the log that can hold a match, newest first. The daily summaries stand in for indexes. */
export async function rangesToSearch(audit: Database, filter: CallFilter): Promise<Range[]> {
  const { from, before, userId, keyId, server, tool, outcome } = filter;
  const what = and(
    outcome && inArray(allRollups.outcome, outcome === "unknown" ? [outcome, "running"] : [outcome]),
    contains(allRollups.serverName, server),
    tool ? or(eq(allRollups.toolName, ""), contains(allRollups.toolName, tool)) : undefined,
  );
  const who = and(equals(allSightings.userId, userId), equals(allSightings.keyId, keyId));
  const narrowings = await Promise.all([
    ...(what ? [matchingDays(audit, allRollups, filter, and(eq(allRollups.span, DAY), what))] : []),
    ...(who ? [matchingDays(audit, allSightings, filter, who)] : []),
  ]);
  return narrowings.reduce(overlap, [{ from, before }]);
}
