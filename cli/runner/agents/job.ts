import { EventEmitter, once } from "node:events";
import type { Assignment, Line, Outcome, Report, Spending } from "../../../core/runners/wire/agents.ts";
import { Refusal } from "../ability.ts";

const MAX_LINES = 5000;
/** A little more than the server keeps, so that it is the one to say what was cut. */
const MAX_LINE_LENGTH = 5000;
const LINES_PER_REPORT = 200;
const FOLLOW_MS = 20_000;

/** How the work tells of itself. */
export interface Reporter {
  signal: AbortSignal;
  log(kind: Line["kind"], text: string): void;
  spend(spending: Spending): void;
  /** Keeps these texts out of all that is reported from now on. */
  conceal(secrets: string[]): void;
}

export interface Job {
  ended: Promise<void>;
  isRunning(): boolean;
  follow(after: number, signal: AbortSignal): Promise<Report>;
  stop(reason: Refusal): Promise<void>;
}

/** Starts the work, and keeps what it reports until Patchbay has taken it. */
export function openJob(assignment: Assignment, work: (reporter: Reporter) => Promise<string>): Job {
  const stopping = new AbortController();
  const news = new EventEmitter();
  const secrets: string[] = [];
  const masked = (text: string) =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
  const lines: Line[] = [];
  let taken = 0;
  let spending: Spending | null = null;
  let outcome: Outcome | null = null;

  const endAfter = (ms: number, reason: Refusal) => setTimeout(() => stopping.abort(reason), ms);
  const overdue = endAfter(assignment.timeout_ms, new Refusal("timeout", "The execution ran out of time."));
  const unattended = endAfter(
    FOLLOW_MS + assignment.unattended_ms,
    new Refusal("runner_failed", "The runner ended the execution, because it could not reach Patchbay."),
  );

  function log(kind: Line["kind"], text: string): void {
    const room = MAX_LINES - taken - lines.length;
    if (room > 0) lines.push({ kind, text: masked(text).slice(0, MAX_LINE_LENGTH).toWellFormed() });
    if (room === 1) lines.push({ kind: "note", text: `The log ends here, at ${MAX_LINES} lines.` });
    news.emit("news");
  }

  async function outcomeOfWork(): Promise<Outcome> {
    const { signal } = stopping;
    const spend = (latest: Spending): void => {
      spending = latest;
    };
    try {
      return { reply: masked(await work({ signal, log, spend, conceal: (more) => secrets.push(...more) })) };
    } catch (thrown) {
      const error: Error = signal.aborted ? signal.reason : thrown;
      const code = error instanceof Refusal ? error.code : "runner_failed";
      return { failure: { code, message: masked(error.message).slice(0, MAX_LINE_LENGTH).toWellFormed() } };
    }
  }

  const ended = outcomeOfWork().then((result) => {
    outcome = result;
    clearTimeout(overdue);
    clearTimeout(unattended);
    news.emit("news");
  });

  return {
    ended,
    isRunning: () => !outcome,
    async follow(after, signal) {
      if (!outcome) unattended.refresh();
      taken += lines.splice(0, after - taken).length;
      if (lines.length === 0 && !outcome) {
        const patience = new AbortController();
        const timer = setTimeout(() => patience.abort(), FOLLOW_MS);
        await once(news, "news", { signal: AbortSignal.any([signal, patience.signal]) }).catch(() => {});
        clearTimeout(timer);
      }
      const isLast = lines.length <= LINES_PER_REPORT;
      return { lines: lines.slice(0, LINES_PER_REPORT), spending, outcome: isLast ? outcome : null };
    },
    stop(reason) {
      stopping.abort(reason);
      return ended;
    },
  };
}
