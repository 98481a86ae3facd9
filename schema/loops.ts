import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

export const STOP_REASONS = [
  "max_runs_reached",
  "stop_signal_matched",
  "user_stopped",
  "deadline_exceeded",
  "budget_exhausted",
  "no_progress",
  "error",
  "max_consecutive_failures",
] as const;

export interface LoopRules {
  max_runs: number;
  stop_signal: string | null;
  delay_seconds: number;
  timeout_per_run: number;
  max_duration_seconds: number | null;
  max_cost_usd: number | null;
  no_progress_threshold: number;
  on_failure: "abort" | "continue";
  max_consecutive_failures: number;
}

/** What the rules need to know of the runs that have ended. */
export interface LoopTally {
  runs: number;
  failures: number;
  failuresInARow: number;
  cost: number;
  /** The latest successful reply: its end, a digest of its words, and how often in a row it has been given. */
  reply: { tail: string; digest: string; repeats: number } | null;
}

/** A loop has one execution open at a time, whose end queues the next. */
export const loops = sqliteTable(
  "loops",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    agentId: agentId(),
    requesterId: text("requester_id"),
    /** The execution that it waits for. Null once it has ended. */
    currentId: text("current_id"),
    stopRequested: integer("stop_requested", { mode: "boolean" }).notNull().default(false),
    stopReason: text("stop_reason", { enum: STOP_REASONS }),
    createdAt: integer("created_at").notNull(),
    completedAt: integer("completed_at"),
    rules: text("rules", { mode: "json" }).$type<LoopRules>().notNull(),
    tally: text("tally", { mode: "json" }).$type<LoopTally>().notNull(),
    error: text("error"),
    /** With its placeholders. */
    message: text("message").notNull(),
  },
  (table) => [
    index("loops_workspace").on(table.workspaceId, table.id),
    index("loops_agent").on(table.agentId),
    index("loops_end").on(table.completedAt),
  ],
);
