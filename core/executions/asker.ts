// Who an asker is in person. What an agent reads for someone can reach them, so it reads no more than they could.
import { and, eq, or, type SQL, sql } from "drizzle-orm";
import { agentKeys, agents } from "../../schema/agents.ts";
import type { Asker } from "../../schema/executions.ts";
import { addressOf, operatedBy, runBy } from "../agents/reach.ts";
import { addressInId } from "../calls/caller.ts";

/** An agent stands for its owner. A connector key is made to be handed out, and so stands for nobody. */
function userBehind({ id, key }: Asker): SQL {
  const isConnector = and(eq(agentKeys.id, key?.id ?? ""), eq(agentKeys.kind, "connector"));
  return sql`(
    select coalesce((select ${agents.ownerId} from ${agents} where ${agents.id} = ${id}), ${id})
    where not exists (select 1 from ${agentKeys} where ${isConnector})
  )`;
}

/** Null for a stranger. */
export const addressBehind = (asker: Asker): string | SQL =>
  addressInId(asker.id) ?? addressOf(userBehind(asker));

/** The condition on `agents` for those that the person behind an asker owns or administers. */
export const operatedFor = (asker: Asker): SQL | undefined =>
  or(runBy(userBehind(asker)), operatedBy(addressBehind(asker)));
