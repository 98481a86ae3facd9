import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import { agentKeys, agents } from "../../schema/agents.ts";
import type { Context } from "../calls/context.ts";

export const onRunner = (name: string): SQL => sql`json_extract(${agents.runtime}, '$.runner') = ${name}`;

/** Ends the keys that runners hold for these agents. A runner that is still entitled to one fetches another. */
export function endHeldKeys(store: Context["store"], which: SQL) {
  const ids = store.pick({ id: agents.id }, agents, which);
  return store.delete(agentKeys, and(eq(agentKeys.kind, "runner"), inArray(agentKeys.agentId, ids)));
}
