import { eq } from "drizzle-orm";
import type { limits, rules } from "../../schema/policy.ts";
import { type Change, commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { invalidField } from "../failure.ts";
import type { Query } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";
import type { Scope } from "./scope.ts";
import { checkTools } from "./scope-fields.ts";

/** Makes the handlers that save rules or limits: `put` replaces one of the same name, and `create` refuses to. */
export function saving<Definition extends Scope & { name: string }>(
  noun: "rule" | "limit",
  table: typeof rules | typeof limits,
  changeOf: (store: Store, definition: Definition) => Change<Query[]>,
): Record<"create" | "put", (context: Context, definition: Definition) => Promise<Definition>> {
  const save = (replaces: boolean) => async (context: Context, definition: Definition) => {
    const { store } = context;
    const { name } = definition;
    const { guards = [], ...change } = changeOf(store, definition);
    await checkTools(context, definition);
    const taken = invalidField("name", `There is already a ${noun} "${name}".`, "conflict");
    await commit(context, {
      ...change,
      guards: replaces ? guards : [store.lacks(table, eq(table.name, name), taken), ...guards],
      event: { action: `${noun}.saved`, target: name, details: definition },
    });
    return definition;
  };
  return { create: save(false), put: save(true) };
}
