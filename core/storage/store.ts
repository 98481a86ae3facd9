import { and, eq, exists, notExists, type SQL, sql } from "drizzle-orm";
import type {
  SelectedFields,
  SQLiteColumn,
  SQLiteTable,
  SQLiteUpdateSetSource,
} from "drizzle-orm/sqlite-core";
import type { Failure } from "../failure.ts";
import { type Database, everyWorkspace } from "./database.ts";
import type { Guard } from "./guard.ts";
import type { Storage } from "./port.ts";

export type Scoped = SQLiteTable & { workspaceId: SQLiteColumn };
type NewRow<Table extends Scoped> = Omit<Table["$inferInsert"], "workspaceId">;
type Where = SQL | undefined;

const FOUND = { found: sql`1` };

/**
 * The handle that feature code gets: Drizzle's builders, with every query already confined to one workspace.
 * It is a class so that making one costs a relayed call, which never uses it, next to nothing.
 */
class Store {
  readonly #storage: Storage;
  readonly #workspaceId: string;
  #opened: Database | undefined;

  constructor(storage: Storage, workspaceId: string) {
    this.#storage = storage;
    this.#workspaceId = workspaceId;
  }

  get #database(): Database {
    this.#opened ??= everyWorkspace(this.#storage);
    return this.#opened;
  }

  #within(table: Scoped, where: Where): Where {
    return and(eq(table.workspaceId, this.#workspaceId), where);
  }

  select<Table extends Scoped>(table: Table, where?: Where) {
    return this.#database.select().from(table).where(this.#within(table, where));
  }

  /** Like `select`, for some columns or for aggregates. */
  pick<Fields extends SelectedFields>(fields: Fields, table: Scoped, where?: Where) {
    return this.#database.select(fields).from(table).where(this.#within(table, where));
  }

  insert<Table extends Scoped>(table: Table, ...rows: NewRow<Table>[]) {
    const workspaceId = this.#workspaceId;
    return this.#database
      .insert(table)
      .values(rows.map((row) => ({ ...row, workspaceId }) as Table["$inferInsert"]));
  }

  update<Table extends Scoped>(table: Table, where: Where, values: SQLiteUpdateSetSource<Table>) {
    return this.#database.update(table).set(values).where(this.#within(table, where));
  }

  delete<Table extends Scoped>(table: Table, where: Where) {
    return this.#database.delete(table).where(this.#within(table, where));
  }

  /** A guard that some row matches. */
  has(table: Scoped, where: Where, failure: Failure): Guard {
    return { holds: exists(this.pick(FOUND, table, where)), failure };
  }

  /** A guard that there is room for one more row that matches. */
  fewerThan(most: number, table: Scoped, where: Where, failure: Failure): Guard {
    return { holds: sql`(select count(*) from ${this.pick(FOUND, table, where)}) < ${most}`, failure };
  }

  /** A guard that no row matches. */
  lacks(table: Scoped, where: Where, failure: Failure): Guard {
    return { holds: notExists(this.pick(FOUND, table, where)), failure };
  }
}

export type { Store };

export const workspaceStore = (storage: Storage, workspaceId: string): Store =>
  new Store(storage, workspaceId);
