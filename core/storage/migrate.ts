import type { Migration } from "../../schema/migrations/index.ts";
import type { Exec, Statement } from "./port.ts";

const plain = (sql: string): Statement => ({ sql, params: [] });

async function appliedNames(exec: Exec): Promise<Set<unknown>> {
  const [, rows = []] = await exec([
    plain("create table if not exists migrations (name text primary key)"),
    plain("select name from migrations"),
  ]);
  return new Set(rows.flat());
}

/** Applies what is missing. Isolates may race: the loser's batch fails on the name, and it moves on. */
export async function migrate(exec: Exec, migrations: readonly Migration[]): Promise<void> {
  let applied = await appliedNames(exec);
  for (const { name, sql } of migrations) {
    if (applied.has(name)) continue;
    try {
      await exec([
        { sql: "insert into migrations (name) values (?)", params: [name] },
        ...sql.split("--> statement-breakpoint").map((statement) => plain(statement.trim())),
      ]);
    } catch (error) {
      applied = await appliedNames(exec);
      if (!applied.has(name)) throw error;
    }
  }
}
