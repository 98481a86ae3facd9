import { and, eq, gt, type SQL } from "drizzle-orm";
import { z } from "zod";
import { executionLog, executions, LOG_KINDS } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import { usableAgent } from "../agents/reach.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging } from "../calls/paging.ts";
import { Failure } from "../failure.ts";
import { type Sought, type Stretch, sift } from "../storage/sift.ts";
import { cancellation, interrupt } from "./control.ts";
import { conversationOf } from "./conversation.ts";
import {
  AGENT_NAME,
  abridged,
  describeExecution,
  executionView,
  PREVIEW_LENGTH,
  visibleExecutions,
  visibleHistory,
  visibleTo,
} from "./describe.ts";
import { delivered } from "./resends.ts";
import { type Execution, hasEnded, isTurn } from "./run.ts";

const LOG_PAGE = 100;

const identified = z.object({ agent_name: z.string(), execution_id: z.string() });
const logLine = z.object({ line: z.int(), at: timestamp, kind: z.enum(LOG_KINDS), text: z.string() });

export const clamped = (fallback: number, most: number) =>
  z
    .number()
    .default(fallback)
    .transform((value) => Math.min(most, Math.max(1, Math.floor(value))));

export async function visibleExecution(
  context: Context,
  input: z.output<typeof identified>,
): Promise<{ agent: Agent; execution: Execution }> {
  const agent = await usableAgent(context, input);
  const isThis = and(eq(executions.id, input.execution_id), eq(executions.agentId, agent.id));
  const execution = await context.store
    .select(executions, and(isThis, visibleTo(context.caller, agent)))
    .get();
  if (!execution)
    throw new Failure("not_found", `Execution '${input.execution_id}' not found or not accessible`);
  return { agent, execution };
}

const listFilters = {
  limit: clamped(20, 100),
  status: executionView.shape.status.optional(),
  cursor: paging.cursor,
};
const executionPage = z.object({
  executions: z.array(executionView.extend({ id: z.string() })),
  next_cursor: nextCursor,
});

async function newestExecutions(
  context: Context,
  among: Sought,
  page: Stretch,
): Promise<z.input<typeof executionPage>> {
  const select = (where: SQL | undefined) =>
    context.store.pick({ ...abridged(PREVIEW_LENGTH), name: AGENT_NAME }, executions, where);
  const { rows, next_cursor } = await sift(
    context,
    { table: executions, key: executions.id, ...among, select },
    page,
  );
  const described = rows.map((row) => ({
    id: row.id,
    ...describeExecution(row, row, { length: PREVIEW_LENGTH }),
  }));
  return { executions: described, next_cursor };
}

export const listExecutions = operation({
  name: "list_executions",
  description: "List the executions of all the agents that you may use, newest first.",
  access: "member",
  group: "read",
  route: "GET /api/executions",
  input: z.object(listFilters),
  output: executionPage,
  handler: (context, { status, ...page }) =>
    newestExecutions(context, visibleExecutions(context, status), page),
});

export const listRecentExecutions = operation({
  name: "list_recent_executions",
  description:
    "List an agent's executions, newest first, with the start of each message and response, until next_cursor is null.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/executions",
  tool: true,
  input: z.object({ agent_name: z.string(), ...listFilters }),
  output: executionPage.extend({ agent_name: z.string(), execution_count: z.int() }),
  target: usableAgent,
  async handler(context, { status, ...wanted }, agent) {
    const page = await newestExecutions(context, visibleHistory(context.caller, agent, status), wanted);
    return { agent_name: agent.name, execution_count: page.executions.length, ...page };
  },
});

export const getExecutionResult = operation({
  name: "get_execution_result",
  description:
    "Poll one execution for its status and response, and its log if asked. Long ones come in pages.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/executions/:execution_id",
  tool: true,
  input: identified.extend({
    include_log: z.boolean().default(false),
    offset: z.int().min(0).default(0).describe("The `next_offset` of the page before"),
    after_line: z.int().min(0).default(0).describe("The `next_line` of the log's page before"),
  }),
  output: executionView.extend({ execution_log: z.array(logLine).optional(), next_line: z.int().optional() }),
  target: visibleExecution,
  async handler(context, { include_log, offset, after_line }, { agent, execution }) {
    const isOwnTurn = isTurn(execution) && execution.lane.startsWith(conversationOf(context.caller, agent));
    if (isOwnTurn && hasEnded(execution)) await delivered(context, execution.id);
    const described = describeExecution(agent, execution, { offset });
    if (!include_log) return described;
    const lines = await context.store
      .select(
        executionLog,
        and(eq(executionLog.executionId, execution.id), gt(executionLog.line, after_line)),
      )
      .orderBy(executionLog.line)
      .limit(LOG_PAGE + 1);
    return {
      ...described,
      execution_log: lines
        .slice(0, LOG_PAGE)
        .map(({ line, at, kind, text }) => ({ line, at: toTimestamp(at), kind, text })),
      next_line: lines.length > LOG_PAGE ? lines[LOG_PAGE - 1]?.line : undefined,
    };
  },
});

export const cancelExecution = operation({
  name: "cancel_execution",
  description: "End an execution that is queued or running. One that has ended stays as it is.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/executions/:execution_id/cancel",
  input: identified,
  output: z.object({ cancelled: z.boolean() }),
  target: visibleExecution,
  async handler(context, _input, { agent, execution: { id } }) {
    const [cancelled] = await commit(context, {
      writes: [
        cancellation(context.store, eq(executions.id, id), `Cancelled by ${context.caller.user.name}.`),
      ],
      event: { action: "execution.cancelled", target: agent.name, details: { execution_id: id } },
    });
    await interrupt(context.platform, cancelled);
    return { cancelled: cancelled.length > 0 };
  },
});

export const executionOperations = [
  listExecutions,
  listRecentExecutions,
  getExecutionResult,
  cancelExecution,
];
