import { and, eq, isNotNull, ne, or, sql } from "drizzle-orm";
import { z } from "zod";
import { executions } from "../../schema/executions.ts";
import { type LoopRules, loops } from "../../schema/loops.ts";
import type { Agent } from "../agents/agent.ts";
import { taskableAgent } from "../agents/reach.ts";
import { MAX_TIMEOUT_SECONDS } from "../agents/settings.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging } from "../calls/paging.ts";
import { accept, termsOf } from "../executions/accept.ts";
import { agentMessage, wishes } from "../executions/chat-operations.ts";
import { cancellation, interrupt } from "../executions/control.ts";
import {
  abridged,
  describeExecution,
  executionView,
  PAGE_LENGTH,
  PREVIEW_LENGTH,
  visibleWork,
} from "../executions/describe.ts";
import { clamped } from "../executions/operations.ts";
import { Failure, invalidField } from "../failure.ts";
import { newId } from "../ids.ts";
import { sift } from "../storage/sift.ts";
import { nextRun } from "./advance.ts";
import { describeLoop, LOOP_FIELDS, loopView, type ReadLoop } from "./describe.ts";
import { fillIn, NO_RUNS, TAIL_LENGTH } from "./rules.ts";

const MAX_FILLED_LENGTH = 200_000;

const success = z.literal(true);
const identified = z.object({ loop_id: z.string() });

const limits = z.object({
  max_runs: z.int().min(1).max(100),
  stop_signal: z
    .string()
    .trim()
    .max(200)
    .optional()
    .describe("A reply that holds this text, such as [[DONE]], ends the loop"),
  delay_seconds: z.int().min(0).max(3600).default(0).describe("The pause between runs"),
  timeout_per_run: z.int().min(10).max(MAX_TIMEOUT_SECONDS).optional(),
  max_duration_seconds: z.int().min(1).max(604_800).optional().describe("No run starts after this"),
  max_cost_usd: z.number().positive().optional().describe("No run starts once this is spent"),
  no_progress_threshold: z
    .int()
    .min(0)
    .refine((replies) => replies !== 1, "Give 0, or 2 or more")
    .default(3)
    .describe("So many identical replies in a row end the loop. 0 turns this off"),
  on_failure: loopView.shape.on_failure.default("abort"),
  max_consecutive_failures: z.int().min(1).max(100).default(3),
});

function rulesOf(agent: Agent, given: z.output<typeof limits>): LoopRules {
  const { timeout_per_run = agent.timeoutSeconds, max_duration_seconds = null, max_cost_usd = null } = given;
  if (timeout_per_run > agent.timeoutSeconds) {
    const problem = `The agent '${agent.name}' allows at most ${agent.timeoutSeconds} seconds`;
    throw invalidField("timeout_per_run", problem, "loop_timeout_exceeds_agent_cap");
  }
  if (max_duration_seconds !== null && max_duration_seconds < timeout_per_run) {
    const problem = `One run may take ${timeout_per_run} seconds. Allow at least that, or lower timeout_per_run`;
    throw invalidField("max_duration_seconds", problem);
  }
  return {
    ...given,
    timeout_per_run,
    max_duration_seconds,
    max_cost_usd,
    stop_signal: given.stop_signal || null,
  };
}

const runAgentLoop = operation({
  name: "run_agent_loop",
  description:
    "Give an agent the same task again and again, one run at a time, until a rule ends it. It returns at once: poll get_loop_status.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/loops",
  tool: true,
  input: z.object({
    agent_name: z.string().optional().describe("An agent may leave it out to mean itself"),
    message: agentMessage
      .refine(
        (message) => fillIn(message, 100, " ".repeat(TAIL_LENGTH)).length <= MAX_FILLED_LENGTH,
        "Use {{previous_response}} less often: filled in, this could be too long",
      )
      .describe("{{run}} counts from 1, and {{previous_response}} is the end of the last reply"),
    ...limits.shape,
    model: wishes.model,
    allowed_tools: wishes.allowed_tools,
  }),
  output: loopView
    .pick({ loop_id: true, status: true, agent_name: true, max_runs: true, on_failure: true })
    .extend({ success }),
  target: taskableAgent,
  async handler(context, { agent_name: _, message, model, allowed_tools, ...given }, agent) {
    const rules = rulesOf(agent, given);
    const terms = await termsOf(context, agent, {
      model,
      allowed_tools,
      timeout_seconds: rules.timeout_per_run,
    });
    const loop = { id: `loop_${newId()}`, message, rules, tally: NO_RUNS };
    const first = nextRun(loop, terms);
    const row = {
      ...loop,
      agentId: agent.id,
      requesterId: terms.requesterId,
      currentId: first.id,
      createdAt: Date.now(),
    };
    await accept(context.platform, agent, [first], { writes: [context.store.insert(loops, row)] });
    const { max_runs, on_failure } = rules;
    return {
      success: true,
      loop_id: loop.id,
      status: "queued",
      agent_name: agent.name,
      max_runs,
      on_failure,
    } as const;
  },
});

/** The answer is the same whether or not the loop exists. */
async function visibleLoop(context: Context, { loop_id }: z.output<typeof identified>): Promise<ReadLoop> {
  const loop = await context.store
    .pick(LOOP_FIELDS, loops, and(eq(loops.id, loop_id), visibleWork(context, loops)))
    .get();
  if (!loop) throw new Failure("access_denied", `Loop '${loop_id}' not found or not accessible`);
  return loop;
}

const runView = executionView
  .pick({
    execution_id: true,
    status: true,
    cost: true,
    duration_ms: true,
    error: true,
    started_at: true,
    completed_at: true,
  })
  .extend({ run_number: z.int(), response_preview: z.string().nullable() });

export const getLoopStatus = operation({
  name: "get_loop_status",
  description: "Poll a loop for how it stands, why it ended, and each run so far.",
  access: "member",
  group: "read",
  route: "GET /api/loops/:loop_id",
  tool: true,
  input: identified,
  output: loopView.extend({ success, last_response: z.string().nullable(), runs: z.array(runView) }),
  target: visibleLoop,
  async handler({ store }, _input, loop) {
    const { sourceId, status, startedAt } = executions;
    const ofLoop = eq(sourceId, loop.id);
    const response = sql<string>`substr(${executions.response}, 1, ${PAGE_LENGTH / 2})`;
    const [runs, last] = await Promise.all([
      // A run that was called off while it waited never happened.
      store
        .pick(
          abridged(PREVIEW_LENGTH),
          executions,
          and(ofLoop, or(ne(status, "cancelled"), isNotNull(startedAt))),
        )
        .orderBy(sql`rowid`),
      store
        .pick({ response }, executions, and(ofLoop, eq(status, "success")))
        .orderBy(sql`rowid desc`)
        .limit(1)
        .get(),
    ]);
    return {
      success: true as const,
      ...describeLoop(loop),
      last_response: last?.response ?? null,
      runs: runs.map((run, index) => {
        const described = describeExecution({ name: loop.agentName }, run, { length: PREVIEW_LENGTH });
        return runView.parse({ ...described, run_number: index + 1, response_preview: described.response });
      }),
    };
  },
});

export const stopLoop = operation({
  name: "stop_loop",
  description: "Let a loop's current run finish, and start no more.",
  access: "member",
  group: "write",
  route: "POST /api/loops/:loop_id/stop",
  tool: true,
  input: identified,
  output: identified.extend({ success, status: z.enum(["stopping", "already_done"]) }),
  target: visibleLoop,
  async handler(context, { loop_id }, loop) {
    const { store, platform } = context;
    const isWaiting = and(eq(executions.sourceId, loop_id), eq(executions.status, "queued"));
    const [live, calledOff] = await commit(context, {
      writes: [
        store
          .update(loops, and(eq(loops.id, loop_id), isNotNull(loops.currentId)), { stopRequested: true })
          .returning({ id: loops.id }),
        cancellation(store, isWaiting, "Its loop was stopped."),
      ],
      event: { action: "loop.stopped", target: loop.agentName, details: { loop_id } },
    });
    await interrupt(platform, calledOff);
    return { success: true, loop_id, status: live.length > 0 ? "stopping" : "already_done" } as const;
  },
});

export const listLoops = operation({
  name: "list_loops",
  description: "List the loops of all the agents that you may use, newest first.",
  access: "member",
  group: "read",
  route: "GET /api/loops",
  input: z.object({ limit: clamped(20, 100), cursor: paging.cursor }),
  output: z.object({ loops: z.array(loopView), next_cursor: nextCursor }),
  async handler(context, page) {
    const { rows, next_cursor } = await sift(
      context,
      {
        table: loops,
        key: loops.id,
        filters: visibleWork(context, loops),
        select: (where) => context.store.pick(LOOP_FIELDS, loops, where),
      },
      page,
    );
    return { loops: rows.map(describeLoop), next_cursor };
  },
});

export const loopOperations = [runAgentLoop, getLoopStatus, stopLoop, listLoops];
