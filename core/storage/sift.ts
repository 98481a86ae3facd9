import { and, desc, eq, gte, lt, type SQL, sql } from "drizzle-orm";
import type { RunnableQuery } from "drizzle-orm/runnable-query";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { invalidField } from "../failure.ts";
import { batch, everyWorkspace } from "./database.ts";
import type { Storage } from "./port.ts";
import type { Scoped, Store } from "./store.ts";

/** The most rows that one request looks at for those that pass its filters. */
export const EXAMINED = 5000;

/** Rows that an index has in the order of their keys, such as each of some agents'. The planner would not choose it. */
export interface Strand {
  index: string;
  where: SQL | undefined;
}

/** Which rows of a history are wanted. */
export interface Sought {
  /** The rows to look at. One index has to give exactly these, in the order of their keys. */
  range?: SQL | undefined;
  /** In place of a range: where every row that passes the filters lies, so that the rest need not be looked at. */
  strands?: Strand[] | undefined;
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
    orderBy(order: SQL): { limit(rows: number): { offset(rows: number): RunnableQuery<Row[], "sqlite"> } };
  };
}

export interface Stretch {
  limit: number;
  cursor?: string | undefined;
  /** A cursor is already past these rows. */
  offset?: number;
}

/** A page of a history, newest first. Where few rows pass the filters it can be short, or empty, and still have a cursor. */
export async function sift<Row extends { id: string }>(
  { platform, store, caller }: { platform: Storage; store: Store; caller: { workspace: { id: string } } },
  { table, key, range, strands, from = "", filters, select }: Sifting<Row>,
  { limit, cursor, offset = 0 }: Stretch,
): Promise<{ rows: Row[]; next_cursor: string | null }> {
  const [older, skipped] = cursor ? [lt(key, cursor), 0] : [undefined, offset];

  function newestOf({ index, where }: Strand, rows: number): SQL {
    const left = and(eq(table.workspaceId, caller.workspace.id), where, older, gte(key, from));
    return sql`select * from (
      select ${key} from ${table} indexed by ${sql.identifier(index)} where ${left} order by ${key} desc limit ${rows}
    )`;
  }

  async function examine(rows: number) {
    const newest = strands?.map((strand) => newestOf(strand, rows));
    const unread = newest ? sql`${key} in (${sql.join(newest, sql` union all `)})` : and(range, older);
    const floor = store
      .pick({ id: sql<string>`${key}` }, table, and(unread, gte(key, from)))
      .orderBy(desc(key))
      .limit(1)
      .offset(rows - 1);
    // Behind a plus sign, no filter is taken for the index to read along.
    const passing = and(gte(key, sql`coalesce(${floor}, ${from})`), filters && sql`+(${filters})`);
    // One batch, since a row that arrived between the two would move the floor, and the next page would miss one.
    const [found, [last]] = await batch(everyWorkspace(platform), [
      select(and(unread, passing))
        .orderBy(desc(key))
        .limit(limit + 1)
        .offset(skipped),
      floor,
    ]);
    const isFull = found.length > limit;
    const next_cursor = (isFull ? found[limit - 1] : last)?.id ?? null;
    return { page: { rows: found.slice(0, limit), next_cursor }, isSettled: isFull || !last };
  }

  // Most rows pass as a rule, so a glance will do.
  const glance = await examine(Math.min(skipped + 2 * (limit + 1), EXAMINED));
  const { page } = glance.isSettled ? glance : await examine(EXAMINED);
  // The cursor could not say how many are still to be skipped.
  if (skipped > 0 && page.rows.length === 0 && page.next_cursor)
    throw invalidField("offset", `Leads past the newest ${EXAMINED} rows. Follow next_cursor instead`);
  return page;
}
