import { count, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { executions } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import { taskableAgent, usableAgent } from "../agents/reach.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging } from "../calls/paging.ts";
import { accept, termsOf } from "../executions/accept.ts";
import { agentMessage, wishes } from "../executions/chat-operations.ts";
import { cancellation, interrupt, patienceMs } from "../executions/control.ts";
import { AGENT_NAME, visibleWork } from "../executions/describe.ts";
import { clamped } from "../executions/operations.ts";
import { idempotencyKey, once } from "../executions/resends.ts";
import { Failure } from "../failure.ts";
import { newId } from "../ids.ts";
import { sift } from "../storage/sift.ts";
import { awaitBatch, IS_TASK, progressOf, progressView, readBatch, taskView } from "./batch.ts";

/** The reply to `fan_out` itself has words of its own for how a task stands. */
const TASK_STATES = {
  queued: "running",
  running: "running",
  success: "completed",
  failed: "failed",
  cancelled: "failed",
  skipped: "failed",
} as const;

const tasks = z
  .array(
    z.strictObject({
      id: z.string().regex(/^[A-Za-z0-9_-]{1,64}$/, "Use 1 to 64 letters, digits, underscores or hyphens"),
      message: agentMessage,
    }),
  )
  .min(1)
  .max(50)
  .refine(
    (given) => new Set(given.map(({ id }) => id)).size === given.length,
    "Each task needs an id of its own",
  );

const reply = z.discriminatedUnion("status", [
  progressView.extend({
    status: z.enum(["completed", "deadline_exceeded"]),
    results: z.array(
      taskView.omit({ task_id: true, message: true }).extend({ id: z.string(), status: z.enum(TASK_STATES) }),
    ),
  }),
  z.object({ status: z.literal("accepted"), total: z.int(), message: z.string() }),
  z.object({
    status: z.literal("fan_out_timeout"),
    execution_ids: z.array(z.string()),
    task_count: z.int(),
    message: z.string(),
  }),
]);

const fanOut = operation({
  name: "fan_out",
  description:
    "Run up to 50 independent tasks on one agent and collect the results. If that takes long you get a receipt and the work goes on: poll get_fan_out_result. Sending the same call again joins it.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/fan-out",
  tool: true,
  takesFiles: true,
  input: z.object({
    agent_name: z.string(),
    tasks,
    max_concurrency: z.int().min(1).max(10).default(3).describe("The agent's max_parallel also applies"),
    timeout_seconds: z.number().min(10).max(3600).optional().describe("Ends the wait, not the tasks"),
    ...wishes,
    async_mode: z.boolean().default(false).describe("Return a receipt at once"),
    idempotency_key: idempotencyKey,
  }),
  output: reply.and(
    z.object({ fan_out_id: z.string(), agent: z.string(), replayed: z.literal(true).optional() }),
  ),
  target: taskableAgent,
  async handler(context, { idempotency_key, ...input }, agent) {
    const { platform } = context;
    const [patience, wanted] = [patienceMs(platform), (input.timeout_seconds ?? Infinity) * 1000];
    const deadline = Date.now() + Math.min(patience, wanted);
    const terms = await termsOf(context, agent, { ...input, timeout_seconds: undefined });
    const workId = `fo_${newId()}`;
    const shared = {
      ...terms,
      trigger: "fan_out",
      sourceId: workId,
      lane: workId,
      laneWidth: input.max_concurrency,
    } as const;
    const work = input.tasks.map(({ id, message }) => ({ ...shared, taskId: id, message }));
    const request = { arguments: ["fan_out", agent.id, input], idempotencyKey: idempotency_key, workId };
    const { workId: id, replayed } = await once(context, request, (alongside) =>
      accept(platform, agent, work, alongside),
    );

    const about = { fan_out_id: id, agent: agent.name, replayed: replayed || undefined };
    const poll = `Poll get_fan_out_result with agent_name "${agent.name}" and fan_out_id "${id}".`;
    if (input.async_mode) return { ...about, status: "accepted" as const, total: work.length, message: poll };
    await awaitBatch(context, id, deadline);
    const { results, ...progress } = await readBatch(context, agent, id);
    if (progress.running > 0 && patience < wanted) {
      return {
        ...about,
        status: "fan_out_timeout" as const,
        execution_ids: results.map(({ execution_id }) => execution_id),
        task_count: results.length,
        message: `The agent is still working. ${poll}`,
      };
    }
    return {
      ...about,
      ...progress,
      status: progress.running > 0 ? ("deadline_exceeded" as const) : ("completed" as const),
      results: results.map(({ task_id, message: _, ...task }) => ({
        id: task_id,
        ...task,
        status: TASK_STATES[task.status],
      })),
    };
  },
});

const identified = z.object({ agent_name: z.string(), fan_out_id: z.string() });

async function visibleBatch(
  context: Context,
  input: z.output<typeof identified>,
): Promise<{ agent: Agent; batch: Awaited<ReturnType<typeof readBatch>> }> {
  const agent = await usableAgent(context, input);
  const batch = await readBatch(context, agent, input.fan_out_id);
  if (batch.total === 0)
    throw new Failure("not_found", `Fan-out '${input.fan_out_id}' not found or not accessible`);
  return { agent, batch };
}

export const getFanOutResult = operation({
  name: "get_fan_out_result",
  description:
    "Poll a fan-out for each task's status and response. get_execution_result has the rest of a long one.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/fan-out/:fan_out_id",
  tool: true,
  input: identified,
  output: identified.extend({ ...progressView.shape, results: z.array(taskView) }),
  target: visibleBatch,
  handler: async (_context, input, { batch }) => ({ ...input, ...batch }),
});

export const cancelFanOut = operation({
  name: "cancel_fan_out",
  description: "Cancel those of a fan-out's tasks that have not ended.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/fan-out/:fan_out_id/cancel",
  input: identified,
  output: z.object({ cancelled: z.int() }),
  target: visibleBatch,
  async handler(context, { fan_out_id }, { agent }) {
    const reason = `Cancelled by ${context.caller.user.name}.`;
    const [cancelled] = await commit(context, {
      writes: [cancellation(context.store, eq(executions.sourceId, fan_out_id), reason)],
      event: { action: "fan_out.cancelled", target: agent.name, details: { fan_out_id } },
    });
    await interrupt(context.platform, cancelled);
    return { cancelled: cancelled.length };
  },
});

export const listFanOuts = operation({
  name: "list_fan_outs",
  description: "List the fan-outs of all the agents that you may use, newest first.",
  access: "member",
  group: "read",
  route: "GET /api/fan-outs",
  input: z.object({ limit: clamped(20, 100), cursor: paging.cursor }),
  output: z.object({
    fan_outs: z.array(
      identified.extend({ ...progressView.shape, cost: z.number().nullable(), created_at: timestamp }),
    ),
    next_cursor: nextCursor,
  }),
  async handler(context, page) {
    const { sourceId, status, completedAt, cost, createdAt } = executions;
    const fields = {
      id: sql<string>`${sourceId}`,
      name: AGENT_NAME,
      total: count(),
      completed: sql<number>`sum(${status} = 'success')`,
      running: sql<number>`sum(${completedAt} is null)`,
      cost: sql<number | null>`sum(${cost})`,
      createdAt,
    };
    const { rows, next_cursor } = await sift(
      context,
      {
        table: executions,
        key: sourceId,
        range: IS_TASK,
        filters: visibleWork(context, executions),
        select: (where) => context.store.pick(fields, executions, where).groupBy(sourceId),
      },
      page,
    );
    const fan_outs = rows.map((row) => ({
      fan_out_id: row.id,
      agent_name: row.name,
      ...progressOf(row.total, row.completed, row.running),
      cost: row.cost,
      created_at: toTimestamp(row.createdAt),
    }));
    return { fan_outs, next_cursor };
  },
});

export const fanOutOperations = [fanOut, getFanOutResult, cancelFanOut, listFanOuts];
