import { eq, type SQL } from "drizzle-orm";
import { z } from "zod";
import { EXECUTION_STATUSES, executions, TRIGGERS } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import { runs } from "../agents/reach.ts";
import type { Caller } from "../calls/caller.ts";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import type { Execution } from "./run.ts";

/** About half of what Claude Code lets one result hold. */
export const PAGE_LENGTH = 50_000;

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
  return runs(caller, agent) ? undefined : eq(executions.requesterId, caller.agent?.id ?? caller.user.id);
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
