import { type SQL, sql } from "drizzle-orm";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import { everyWorkspace } from "./database.ts";
import type { Storage } from "./port.ts";

const ROWS_PER_STATEMENT = 500;
const STATEMENTS_PER_RUN = 20;

/** Deletes rows of the main store a few at a time, so that no statement holds up an access check. */
export async function purge(storage: Storage, table: SQLiteTable, where: SQL | undefined): Promise<void> {
  const database = everyWorkspace(storage);
  const some = database.select({ rowid: sql`rowid` }).from(table).where(where).limit(ROWS_PER_STATEMENT);
  for (let sent = 0; sent < STATEMENTS_PER_RUN; sent += 1) {
    const deleted = await database.delete(table).where(sql`rowid in ${some}`).returning({ gone: sql`1` });
    if (deleted.length < ROWS_PER_STATEMENT) return;
  }
}
