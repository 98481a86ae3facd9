import { sql } from "drizzle-orm";
import { agents } from "../../schema/agents.ts";
import type { Store } from "../storage/store.ts";

/** The names of the agents that a page of rows refers to, by id. */
export async function agentNames(store: Store, ids: (string | null)[]): Promise<Map<string | null, string>> {
  const wanted = sql`${agents.id} in (select value from json_each(${JSON.stringify(ids)}))`;
  return new Map((await store.select(agents, wanted)).map(({ id, name }) => [id, name]));
}
