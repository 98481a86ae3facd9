import { getTableColumns, sql } from "drizzle-orm";
import { z } from "zod";
import { loops, STOP_REASONS } from "../../schema/loops.ts";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import { AGENT_NAME, PREVIEW_LENGTH } from "../executions/describe.ts";
import type { Loop } from "./rules.ts";

export const loopView = z.object({
  loop_id: z.string(),
  agent_name: z.string(),
  message: z.string(),
  status: z.enum(["queued", "running", "completed", "completed_with_errors", "stopped", "failed"]),
  stop_reason: z.enum(STOP_REASONS).nullable(),
  stop_requested: z.boolean(),
  runs_completed: z.int().describe("Those that failed count too"),
  failed_runs: z.int(),
  error: z.string().nullable(),
  total_cost: z.number(),
  elapsed_seconds: z.number(),
  created_at: timestamp,
  started_at: timestamp.nullable(),
  completed_at: timestamp.nullable(),
  max_runs: z.int(),
  stop_signal: z.string().nullable(),
  delay_seconds: z.int(),
  timeout_per_run: z.int(),
  max_duration_seconds: z.int().nullable(),
  max_cost_usd: z.number().nullable(),
  no_progress_threshold: z.int(),
  on_failure: z.enum(["abort", "continue"]),
  max_consecutive_failures: z.int(),
});

export type LoopView = z.input<typeof loopView>;

export const LOOP_FIELDS = {
  ...getTableColumns(loops),
  message: sql<string>`substr(${loops.message}, 1, ${PREVIEW_LENGTH})`,
  agentName: AGENT_NAME,
  startedAt: sql<number | null>`(select min(started_at) from executions where source_id = loops.id)`,
};

export type ReadLoop = Loop & { agentName: string; startedAt: number | null };

function statusOf({ stopReason, startedAt, tally }: ReadLoop): LoopView["status"] {
  switch (stopReason) {
    case null:
      return startedAt === null ? "queued" : "running";
    case "max_runs_reached":
    case "stop_signal_matched":
      return tally.failures > 0 ? "completed_with_errors" : "completed";
    case "error":
    case "max_consecutive_failures":
      return "failed";
    default:
      return "stopped";
  }
}

export function describeLoop(loop: ReadLoop): LoopView {
  const { tally, createdAt, completedAt } = loop;
  return {
    loop_id: loop.id,
    agent_name: loop.agentName,
    message: loop.message,
    status: statusOf(loop),
    stop_reason: loop.stopReason,
    stop_requested: loop.stopRequested,
    runs_completed: tally.runs,
    failed_runs: tally.failures,
    error: loop.error,
    total_cost: tally.cost,
    elapsed_seconds: ((completedAt ?? Date.now()) - createdAt) / 1000,
    created_at: toTimestamp(createdAt),
    started_at: toTimestamp(loop.startedAt),
    completed_at: toTimestamp(completedAt),
    ...loop.rules,
  };
}
