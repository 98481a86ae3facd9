import { fillPlaceholders, sql } from "drizzle-orm";
import type { RunnableQuery } from "drizzle-orm/runnable-query";
import type { PreparedQuery } from "drizzle-orm/session";
import { batch, type Database, everyWorkspace, type Query } from "./database.ts";
import type { Exec, Storage } from "./port.ts";
import { type Store, workspaceStore } from "./store.ts";

const unbound: Exec = () => Promise.reject(new Error("A prepared query runs only in a batch"));
const NOWHERE = { main: unbound, audit: unbound };
const PLACEHOLDERS = new Proxy({}, { get: (_, name: string) => sql.placeholder(name) });

/**
 * A query whose SQL is built once, because building it costs more than running it. `build` is given placeholders in
 * place of the values, so it must neither look at them nor read the clock. The result goes into a `batch`, or to `run`.
 * `store` is confined to the `workspaceId` among the values.
 */
export function prepared<Values extends object, Built extends Query & { prepare(): PreparedQuery }>(
  build: (values: Values, handles: { store: Store; database: Database }) => Built,
): (values: Values) => RunnableQuery<Built["_"]["result"], "sqlite"> {
  let built: PreparedQuery | undefined;
  return (values) => {
    built ??= build(PLACEHOLDERS as Values, {
      store: workspaceStore(NOWHERE, (PLACEHOLDERS as { workspaceId: string }).workspaceId),
      database: everyWorkspace(NOWHERE),
    }).prepare();
    const query = built.getQuery();
    const bound = { ...query, params: fillPlaceholders(query.params, values as Record<string, unknown>) };
    const step: PreparedQuery = { getQuery: () => bound, mapResult: built.mapResult.bind(built) };
    // This is all that Drizzle asks of the members of a batch.
    return { _prepare: () => step } as unknown as RunnableQuery<Built["_"]["result"], "sqlite">;
  };
}

export async function run<Result>(storage: Storage, query: RunnableQuery<Result, "sqlite">): Promise<Result> {
  return (await batch(everyWorkspace(storage), [query]))[0];
}
