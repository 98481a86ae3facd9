import type { LoopTally, loops, STOP_REASONS } from "../../schema/loops.ts";
import type { Execution } from "../executions/run.ts";
import { digest } from "../ids.ts";

export type Loop = typeof loops.$inferSelect;
export type StopReason = (typeof STOP_REASONS)[number];
type Run = Pick<Execution, "status" | "response" | "cost" | "startedAt">;

export const TAIL_LENGTH = 2000;
export const NO_RUNS: LoopTally = { runs: 0, failures: 0, failuresInARow: 0, cost: 0, reply: null };

/** One pass, so that a reply which holds a placeholder stays text. */
export function fillIn(message: string, run: number, previous = ""): string {
  return message.replace(/\{\{(run|previous_response)\}\}/g, (_, name) =>
    name === "run" ? String(run) : previous,
  );
}

export function withRun(tally: LoopTally, { status, response, cost, startedAt }: Run): LoopTally {
  if (startedAt === null) return tally;
  const counted = { ...tally, runs: tally.runs + 1, cost: tally.cost + (cost ?? 0) };
  if (status === "cancelled") return counted;
  if (response === null)
    return { ...counted, failures: tally.failures + 1, failuresInARow: tally.failuresInARow + 1 };
  const words = digest(response.trim().replace(/\s+/g, " "));
  const before = tally.failuresInARow === 0 && tally.reply?.digest === words ? tally.reply.repeats : 0;
  const reply = { tail: response.slice(-TAIL_LENGTH).toWellFormed(), digest: words, repeats: before + 1 };
  return { ...counted, failuresInARow: 0, reply };
}

/** Why the loop ends after this run, which its tally already counts. The first rule that applies is the reason. */
export function reasonToStop(
  loop: Pick<Loop, "rules" | "tally" | "stopRequested" | "createdAt">,
  run: Run,
  now: number,
): StopReason | undefined {
  const { rules, tally, stopRequested, createdAt } = loop;
  const { stop_signal, no_progress_threshold, max_duration_seconds, max_cost_usd } = rules;
  const failed = run.status === "failed";
  // There is no use in sitting out a delay that ends after the deadline.
  const overdue = now + rules.delay_seconds * 1000 >= createdAt + (max_duration_seconds ?? Infinity) * 1000;
  const stuck = !failed && no_progress_threshold > 0 && (tally.reply?.repeats ?? 0) >= no_progress_threshold;
  const applies: [StopReason, boolean | undefined][] = [
    ["user_stopped", run.status === "cancelled"],
    ["error", failed && rules.on_failure === "abort"],
    ["max_consecutive_failures", tally.failuresInARow >= rules.max_consecutive_failures],
    ["stop_signal_matched", stop_signal !== null && run.response?.includes(stop_signal)],
    ["no_progress", stuck && !stopRequested && !overdue],
    ["max_runs_reached", tally.runs >= rules.max_runs],
    ["user_stopped", stopRequested],
    ["deadline_exceeded", overdue],
    ["budget_exhausted", tally.cost >= (max_cost_usd ?? Infinity)],
  ];
  return applies.find(([, holds]) => holds)?.[0];
}
