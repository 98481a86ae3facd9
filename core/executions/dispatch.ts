import { eq, sql } from "drizzle-orm";
import { agents } from "../../schema/agents.ts";
import { executions } from "../../schema/executions.ts";
import { toFailure } from "../failure.ts";
import { log } from "../log.ts";
import type { Platform } from "../platform.ts";
import type { Store } from "../storage/store.ts";

/**
 * Starts those of an agent's queued executions for which both the agent and their lane have room. It is one
 * statement, so the limits are exact; it belongs in every batch that queues an execution or frees a slot.
 */
export function claim(store: Store, agentId: string) {
  const now = Date.now();
  const ready = sql`(
    with running as (select lane from executions where agent_id = ${agentId} and status = 'running'),
    queued as (
      select id, lane, lane_width, rowid as arrival, row_number() over (partition by lane order by rowid) as place
      from executions where agent_id = ${agentId} and status = 'queued' and coalesce(not_before, 0) <= ${now}
    )
    select id from queued
    where place + (select count(*) from running where running.lane = queued.lane) <= lane_width
    order by arrival
    limit max(0, (select max_parallel from agents where id = ${agentId}) - (select count(*) from running))
  )`;
  const grants = sql`(select ${agents.grants} from ${agents} where ${eq(agents.id, agentId)})`;
  return store
    .update(executions, sql`${executions.id} in ${ready}`, {
      status: "running",
      startedAt: now,
      grants,
    })
    .returning({ id: executions.id });
}

/** Hands executions to their objects. One that is missed here is found by the cron. */
export async function wake(platform: Platform, claimed: readonly { id: string }[]): Promise<void> {
  await Promise.all(
    claimed.map(({ id }) =>
      platform
        .execution(id)
        .wake(id)
        .catch((error) =>
          log("warn", "execution.not_woken", `Execution ${id} was not woken: ${toFailure(error).message}`),
        ),
    ),
  );
}
