import { eq, ne } from "drizzle-orm";
import type { limits, rules } from "../../schema/policy.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { DONE } from "../calls/fields.ts";
import { Failure, invalidField } from "../failure.ts";
import type { Query } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";
import type { Scope } from "./scope.ts";
import { callersExist, checkTools } from "./scope-fields.ts";

/** Every isolate holds all of a workspace's rules and limits, and tries them on every call. */
const MAX_RESTRICTIONS = 500;

/** Loosening a rule or a limit waits too: what it allows then works at once. */
const IN_FORCE_ON_RETURN = { outdates: "access", revokes: true } as const;

interface Kind<Table extends typeof rules | typeof limits, Definition> {
  noun: "rule" | "limit";
  table: Table;
  describe(row: Table["$inferSelect"]): Definition;
  /** The write that makes one, or replaces the one of its name. */
  upsert(store: Store, definition: Definition): Query;
}

/** What the operations on rules and those on limits do alike. `put` replaces one of its name, and `create` refuses to. */
export function handlersFor<
  Table extends typeof rules | typeof limits,
  Definition extends Scope & { name: string },
>({ noun, table, describe, upsert }: Kind<Table, Definition>) {
  type Row = Table["$inferSelect"];

  const save = (replaces: boolean) => async (context: Context, definition: Definition) => {
    const { store } = context;
    const { name } = definition;
    const write = upsert(store, definition);
    await checkTools(context, definition);
    const taken = invalidField("name", `There is already a ${noun} "${name}".`, "conflict");
    const full = new Failure("conflict", `A workspace can have ${MAX_RESTRICTIONS} ${noun}s.`);
    await commit(context, {
      guards: [
        ...(replaces ? [] : [store.lacks(table, eq(table.name, name), taken)]),
        store.fewerThan(MAX_RESTRICTIONS, table, ne(table.name, name), full),
        ...callersExist(store, definition),
      ],
      writes: [write],
      ...IN_FORCE_ON_RETURN,
      event: { action: `${noun}.saved`, target: name, details: definition },
    });
    return definition;
  };

  return {
    create: save(false),
    put: save(true),
    async find({ store }: Context, { name }: { name: string }): Promise<Row> {
      const row = await store.select(table, eq(table.name, name)).get();
      if (!row) throw new Failure("not_found", `There is no ${noun} "${name}".`);
      return row as Row;
    },
    async remove(context: Context, { name }: { name: string }, row: Row) {
      await commit(context, {
        writes: [context.store.delete(table, eq(table.name, name))],
        ...IN_FORCE_ON_RETURN,
        event: { action: `${noun}.deleted`, target: name, details: describe(row) },
      });
      return DONE;
    },
  };
}
