import { and, eq, getTableColumns, or, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import { EXECUTION_STATUSES, executions, TRIGGERS } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import { ofAgentsThat, runs, usableBy } from "../agents/reach.ts";
import { type Caller, ranksAtLeast } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import type { Sought } from "../storage/sift.ts";
import { type Execution, patronOf, requesterOf } from "./run.ts";

/** About half of what Claude Code lets one result hold. */
export const PAGE_LENGTH = 50_000;
export const PREVIEW_LENGTH = 500;

export const executionView = z.object({
  execution_id: z.string(),
  agent_name: z.string(),
  status: z.enum(EXECUTION_STATUSES),
  triggered_by: z.enum(TRIGGERS),
  source_id: z.string().nullable().describe("The fan-out, loop or schedule that it is a part of"),
  message: z.string(),
  response: z.string().nullable(),
  next_offset: z
    .int()
    .optional()
    .describe("Set if the response goes on: pass it to get_execution_result as `offset`"),
  error: z.string().nullable(),
  error_code: z.string().nullable(),
  created_at: timestamp,
  started_at: timestamp.nullable(),
  completed_at: timestamp.nullable(),
  duration_ms: z.int().nullable(),
  model_used: z.string().nullable(),
  input_tokens: z.int(),
  output_tokens: z.int(),
  cost: z.number().nullable().describe("US dollars. Null when the model's prices are unknown"),
  context_used: z.int().nullable(),
  context_max: z.int().nullable(),
});

/** Those in charge of an agent see all its executions. Others, whose conversations are their own, see only theirs. */
export function visibleTo(caller: Caller, agent: Agent): SQL | undefined {
  return and(requestedBy(caller, agent), forPatronOf(caller, agent));
}

function requestedBy(caller: Caller, agent: Agent): SQL | undefined {
  return runs(caller, agent) ? undefined : eq(executions.requesterId, requesterOf(caller));
}

function forPatronOf(caller: Caller, agent: Agent): SQL | undefined {
  const patron = patronOf(caller);
  if (!patron || runs(caller, agent)) return undefined;
  return sql`json_extract(${executions.askers}, '$[0].id') = ${patron}`;
}

/** The agent's executions that are `visibleTo` the caller, split into what an index gives and what has to be sifted. */
export function visibleHistory(caller: Caller, agent: Agent, status?: Execution["status"]): Sought {
  const [requested, inState] = [requestedBy(caller, agent), status && eq(executions.status, status)];
  return {
    range: and(eq(executions.agentId, agent.id), requested ?? inState),
    filters: and(requested && inState, forPatronOf(caller, agent)),
  };
}

/** The condition on `agents` for those that the caller `runs`. There is none if that is all of them. */
function runByCaller({ agent, user, role }: Caller): SQL | undefined {
  if (agent) return agent.system ? undefined : eq(agents.parentId, agent.id);
  return ranksAtLeast(role, "admin") ? undefined : eq(agents.ownerId, user.id);
}

/** The same rule across all the agents that the caller may use, for executions and for what is made of them. */
export function visibleWork(
  { caller, store }: Context,
  work: { agentId: SQLiteColumn; requesterId: SQLiteColumn },
): SQL | undefined {
  const [usable, inCharge] = [ofAgentsThat(store, work, usableBy(caller)), runByCaller(caller)];
  if (!inCharge) return usable;
  return and(usable, or(eq(work.requesterId, requesterOf(caller)), ofAgentsThat(store, work, inCharge)));
}

/** The executions that are `visibleWork`, and the indexes that find them however many others are newer. */
export function visibleExecutions(context: Context, status?: Execution["status"]): Sought {
  const { caller, store } = context;
  const [usable, inCharge] = [usableBy(caller), runByCaller(caller)];
  const inState = status && eq(executions.status, status);
  const filters = and(visibleWork(context, executions), inState);
  if (!inCharge && !status) return { filters };
  const run = {
    index: status ? "executions_status" : "executions_agent",
    where: and(ofAgentsThat(store, executions, and(usable, inCharge)), inState),
  };
  const requested = {
    index: "executions_requester",
    where: and(ofAgentsThat(store, executions, usable), eq(executions.requesterId, requesterOf(caller))),
  };
  return { filters, strands: inCharge ? [run, requested] : [run] };
}

/** The name of the agent, as a column of any table that has its id. */
export const AGENT_NAME = sql<string>`(select name from agents where agents.id = agent_id)`;

/** An execution's columns for a list, with just enough of the long texts to show `length` and know if there is more. */
export function abridged(length: number) {
  return {
    ...getTableColumns(executions),
    systemPrompt: sql<null>`null`,
    systemMessage: sql<string | null>`null`,
    message: sql<string>`substr(${executions.message}, 1, ${length})`,
    response: sql<string | null>`substr(${executions.response}, 1, ${length + 1})`,
  };
}

/** Shows `length` characters of the message, and as many of the response from `offset` on. */
export function describeExecution(
  agent: Pick<Agent, "name">,
  execution: Execution,
  { offset = 0, length = PAGE_LENGTH } = {},
): z.input<typeof executionView> {
  const { response, startedAt, completedAt } = execution;
  const end = offset + length;
  return {
    execution_id: execution.id,
    agent_name: agent.name,
    status: execution.status,
    triggered_by: execution.trigger,
    source_id: execution.sourceId,
    message: execution.message.slice(0, length),
    response: response?.slice(offset, end) ?? null,
    next_offset: response && response.length > end ? end : undefined,
    error: execution.error,
    error_code: execution.errorCode,
    created_at: toTimestamp(execution.createdAt),
    started_at: toTimestamp(startedAt),
    completed_at: toTimestamp(completedAt),
    duration_ms: startedAt && completedAt ? completedAt - startedAt : null,
    model_used: execution.modelUsed,
    input_tokens: execution.inputTokens,
    output_tokens: execution.outputTokens,
    cost: execution.cost,
    context_used: execution.contextUsed,
    context_max: execution.contextMax,
  };
}
