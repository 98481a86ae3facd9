import { and, desc, gte, lt, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import type { Scoped, Store } from "./store.ts";

/** The most rows that one request looks at for those that pass its filters. */
export const EXAMINED = 5000;

/** Which rows of a history are wanted. */
export interface Sought {
  /** The rows to look at. One index has to give exactly these, in the order of their keys. */
  range?: SQL | undefined;
  /** The lowest key to look at. It is apart from `range`, since SQLite would stop at only one of two lower bounds. */
  from?: string;
  /** What a row must pass besides. */
  filters?: SQL | undefined;
}

interface Sifting<Row> extends Sought {
  table: Scoped;
  /** An id that sorts by time, and that a row of the result has as its `id`. */
  key: SQLiteColumn;
  select(where: SQL | undefined): {
    orderBy(order: SQL): { limit(rows: number): { offset(rows: number): PromiseLike<Row[]> } };
  };
}

/** A page of a history, newest first. Where few rows pass the filters it can be short, or empty, and still have a cursor. */
export async function sift<Row extends { id: string }>(
  store: Store,
  { table, key, range, from = "", filters, select }: Sifting<Row>,
  { limit, cursor, offset = 0 }: { limit: number; cursor?: string | undefined; offset?: number },
): Promise<{ rows: Row[]; next_cursor: string | null }> {
  const unread = and(range, cursor ? lt(key, cursor) : undefined);

  async function examine(rows: number) {
    const floor = store
      .pick({ id: sql<string>`${key}` }, table, and(unread, gte(key, from)))
      .orderBy(desc(key))
      .limit(1)
      .offset(offset + rows - 1);
    // Behind a plus sign, no filter is taken for the index to read along.
    const passing = filters
      ? and(gte(key, sql`coalesce(${floor}, ${from})`), sql`+(${filters})`)
      : gte(key, from);
    const [found, last] = await Promise.all([
      select(and(unread, passing))
        .orderBy(desc(key))
        .limit(limit + 1)
        .offset(offset),
      filters && floor.get(),
    ]);
    const isFull = found.length > limit;
    const next_cursor = (isFull ? found[limit - 1] : last)?.id ?? null;
    return { page: { rows: found.slice(0, limit), next_cursor }, isSettled: isFull || !last };
  }

  // Most rows pass as a rule, so a glance will do.
  const glance = await examine(2 * (limit + 1));
  return (glance.isSettled ? glance : await examine(EXAMINED)).page;
}
