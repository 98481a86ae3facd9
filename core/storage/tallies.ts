import { and, count, eq, gt, gte, lt, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { ALL_DAYS } from "../../schema/tallies.ts";
import { DAY } from "../../schema/time.ts";
import type { Scoped, Store } from "./store.ts";

/** Some rows of a table, and the tallies that count just those. */
export interface Tallied {
  table: Scoped;
  where: SQL | undefined;
  /** The time by which a row is counted under a day. */
  time: SQLiteColumn;
  tallies: Scoped & Record<"day" | "total", SQLiteColumn>;
  which: SQL | undefined;
}

export const dayOf = (time: number): number => Math.max(0, Math.floor(time / DAY));

/** The query for exactly how many rows there are, in all or since a time. It reads only those of that time's own day. */
export function totalOf(store: Store, { table, where, time, tallies, which }: Tallied, since?: number) {
  const sum = sql<number>`coalesce(sum(${tallies.total}), 0)`;
  if (since === undefined) return store.pick({ total: sum }, tallies, and(which, eq(tallies.day, ALL_DAYS)));
  const day = dayOf(since);
  const thatDay = store.pick(
    { total: count() },
    table,
    and(where, gte(time, since), lt(time, (day + 1) * DAY)),
  );
  return store.pick({ total: sql<number>`${sum} + ${thatDay}` }, tallies, and(which, gt(tallies.day, day)));
}
