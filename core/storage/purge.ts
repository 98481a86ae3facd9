import { type SQL, sql } from "drizzle-orm";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import { type Database, everyWorkspace } from "./database.ts";
import type { Storage } from "./port.ts";

const MAIN_PACE = { rows: 500, statements: 20 };

/** Deletes rows a few at a time, so that no statement holds up others. What is left waits for the next run. */
export async function purgeIn(
  database: Database,
  table: SQLiteTable,
  where: SQL | undefined,
  { rows, statements } = MAIN_PACE,
): Promise<void> {
  const some = database.select({ rowid: sql`rowid` }).from(table).where(where).limit(rows);
  for (let sent = 0; sent < statements; sent += 1) {
    const deleted = await database.delete(table).where(sql`rowid in ${some}`).returning({ gone: sql`1` });
    if (deleted.length < rows) return;
  }
}

/** The same in the main store. */
export function purge(storage: Storage, table: SQLiteTable, where: SQL | undefined): Promise<void> {
  return purgeIn(everyWorkspace(storage), table, where);
}
