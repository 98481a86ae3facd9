import { and, eq, exists, notExists, type SQL, sql } from "drizzle-orm";
import type {
  SelectedFields,
  SQLiteColumn,
  SQLiteTable,
  SQLiteUpdateSetSource,
} from "drizzle-orm/sqlite-core";
import type { Failure } from "../failure.ts";
import { everyWorkspace } from "./database.ts";
import type { Guard } from "./guard.ts";
import type { Storage } from "./port.ts";

type Scoped = SQLiteTable & { workspaceId: SQLiteColumn };
type NewRow<Table extends Scoped> = Omit<Table["$inferInsert"], "workspaceId">;
type Where = SQL | undefined;

export type Store = ReturnType<typeof workspaceStore>;

/** The handle that feature code gets: Drizzle's builders, with every query already confined to one workspace. */
export function workspaceStore(storage: Storage, workspaceId: string) {
  const database = everyWorkspace(storage);
  const within = (table: Scoped, where: Where): Where => and(eq(table.workspaceId, workspaceId), where);
  const matches = (table: Scoped, where: Where) =>
    database.select({ found: sql`1` }).from(table).where(within(table, where));

  return {
    select: <Table extends Scoped>(table: Table, where?: Where) =>
      database.select().from(table).where(within(table, where)),
    /** Like `select`, for some columns or for aggregates. */
    pick: <Fields extends SelectedFields>(fields: Fields, table: Scoped, where?: Where) =>
      database.select(fields).from(table).where(within(table, where)),
    insert: <Table extends Scoped>(table: Table, ...rows: NewRow<Table>[]) =>
      database.insert(table).values(rows.map((row) => ({ ...row, workspaceId }) as Table["$inferInsert"])),
    update: <Table extends Scoped>(table: Table, where: Where, values: SQLiteUpdateSetSource<Table>) =>
      database.update(table).set(values).where(within(table, where)),
    delete: <Table extends Scoped>(table: Table, where: Where) =>
      database.delete(table).where(within(table, where)),
    /** A guard that some row matches. */
    has: (table: Scoped, where: Where, failure: Failure): Guard => ({
      holds: exists(matches(table, where)),
      failure,
    }),
    /** A guard that there is room for one more row that matches. */
    fewerThan: (most: number, table: Scoped, where: Where, failure: Failure): Guard => ({
      holds: sql`(select count(*) from ${matches(table, where)}) < ${most}`,
      failure,
    }),
    /** A guard that no row matches. */
    lacks: (table: Scoped, where: Where, failure: Failure): Guard => ({
      holds: notExists(matches(table, where)),
      failure,
    }),
  };
}
