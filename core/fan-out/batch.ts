// A fan-out has no row and no object of its own: it is the executions that share its id as their source and lane.
import { and, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { executions } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import type { Context } from "../calls/context.ts";
import { waitFor } from "../executions/control.ts";
import {
  abridged,
  describeExecution,
  executionView,
  PAGE_LENGTH,
  visibleTo,
} from "../executions/describe.ts";
import { type Execution, hasEnded } from "../executions/run.ts";

const MESSAGE_LENGTH = 200;

export const IS_TASK = isNotNull(executions.taskId);

export const taskView = executionView
  .omit({
    agent_name: true,
    triggered_by: true,
    source_id: true,
    created_at: true,
    input_tokens: true,
    output_tokens: true,
    context_max: true,
  })
  .extend({ task_id: z.string() });

export const progressView = z.object({
  status: z.enum(["running", "completed", "partial", "failed"]),
  total: z.int(),
  completed: z.int(),
  failed: z.int(),
  running: z.int().describe("Those that are queued count too"),
});

export function progressOf(total: number, completed: number, running: number): z.input<typeof progressView> {
  const ending = completed === total ? "completed" : completed > 0 ? "partial" : "failed";
  return {
    status: running > 0 ? "running" : ending,
    total,
    completed,
    failed: total - completed - running,
    running,
  };
}

const ofBatch = (id: string): SQL | undefined => and(eq(executions.sourceId, id), IS_TASK);

/** Returns when every task has ended, or at the deadline. */
export async function awaitBatch({ platform, store }: Context, id: string, deadline: number): Promise<void> {
  // Tasks start in order, so by the time that the last has ended there is seldom another to wait for.
  const isUnfinished = sql`${ofBatch(id)} and ${executions.completedAt} is null`;
  for (;;) {
    const last = await store
      .pick({ id: executions.id }, executions, isUnfinished)
      .orderBy(sql`rowid desc`)
      .limit(1)
      .get();
    if (!last || !(await waitFor(platform, last.id, deadline))) return;
  }
}

/** The length to which the longest responses are cut, so that together they fill one page. */
function fairLength(tasks: Execution[]): number {
  const lengths = tasks.map(({ response }) => response?.length ?? 0).sort((a, b) => a - b);
  let room = PAGE_LENGTH;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return share;
    room -= length;
  }
  return PAGE_LENGTH;
}

/** A batch as it stands, with its tasks in the order in which they were given. It has none if it is not the caller's to see. */
export async function readBatch({ store, caller }: Context, agent: Agent, id: string) {
  const tasks = await store
    .pick(
      abridged(PAGE_LENGTH),
      executions,
      and(ofBatch(id), sql`+${executions.agentId} = ${agent.id}`, visibleTo(caller, agent)),
    )
    .orderBy(sql`rowid`);
  const length = fairLength(tasks);
  const succeeded = tasks.filter(({ status }) => status === "success");
  return {
    ...progressOf(tasks.length, succeeded.length, tasks.filter((task) => !hasEnded(task)).length),
    results: tasks.map((task) =>
      taskView.parse({
        ...describeExecution(agent, task, { length }),
        message: task.message.slice(0, MESSAGE_LENGTH),
        task_id: task.taskId,
      }),
    ),
  };
}
