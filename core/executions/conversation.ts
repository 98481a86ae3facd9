import { and, desc, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { executions } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import type { Caller } from "../calls/caller.ts";
import { digest } from "../ids.ts";
import type { Platform } from "../platform.ts";
import { prepared, run } from "../storage/prepared.ts";
import { type Execution, isTurn, patronOf, type Run } from "./run.ts";

const MAX_TURNS = 100;
/** About what a window of a million tokens holds. */
const MAX_HISTORY_BYTES = 3_000_000;

export const sessionName = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe("Any name, to keep several conversations with the agent apart");

/** The ids of all a caller's conversations with an agent start with that of the one that has no name. */
export function conversationOf(caller: Caller, agent: Agent, session = ""): string {
  const parties = [caller.agent?.id ?? caller.id, agent.id, patronOf(caller)];
  return digest(parties.filter(Boolean).join(" ")) + (session && digest(session));
}

const readingTurns = prepared(({ lane }: Execution, { store }) => {
  const { id, message, response, conversationId, status } = executions;
  const latest = sql`
    select id, sum(length(cast(message || response as blob))) over (order by completed_at desc, arrival desc) as bytes
    from (
      select id, message, response, completed_at, rowid as arrival from executions
      where ${and(eq(conversationId, lane), eq(status, "success"))} order by rowid desc limit ${MAX_TURNS}
    )`;
  return store
    .pick(
      { message, response },
      executions,
      sql`${id} in (select id from (${latest}) where bytes <= ${MAX_HISTORY_BYTES})`,
    )
    .orderBy(desc(executions.completedAt), desc(sql`rowid`));
});

/** The exchanges that a turn builds on, oldest first. */
export async function historyOf(platform: Platform, execution: Execution): Promise<Run["history"]> {
  const turns = isTurn(execution) ? await run(platform, readingTurns(execution)) : [];
  return turns.reverse().map((turn) => ({ ...turn, response: turn.response ?? "" }));
}
