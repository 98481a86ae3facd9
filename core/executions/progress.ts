import { and, eq, lte } from "drizzle-orm";
import { executionLog, executions } from "../../schema/executions.ts";
import { excerpt } from "../audit/excerpt.ts";
import type { Platform } from "../platform.ts";
import { batch, chunked, everyWorkspace, type Query } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";
import type { Execution, Journal, Progress, Usage } from "./run.ts";

const LINE_LENGTH = 4096;
const LINES_PER_STATEMENT = 15;

interface Saved {
  usage: Usage;
  lines: number;
  unpublished: Omit<typeof executionLog.$inferSelect, "workspaceId">[];
}

const NOTHING: Usage = {
  modelUsed: null,
  inputTokens: 0,
  outputTokens: 0,
  cost: null,
  contextUsed: null,
  contextMax: null,
};

/** `writes` is what publishing would write, for the batch that ends the execution. */
export function openProgress(
  platform: Platform,
  execution: Execution,
  journal: Journal,
): Progress & { writes(): Query[] } {
  const store = workspaceStore(platform, execution.workspaceId);
  const saved = journal.get<Saved>("progress") ?? { usage: { ...NOTHING }, lines: 0, unpublished: [] };
  const { usage } = saved;
  const save = (): void => journal.put("progress", saved);
  const writes = (): Query[] => [
    // Publications can overtake each other, and an old one must not undo a newer.
    store.update(
      executions,
      and(eq(executions.id, execution.id), lte(executions.inputTokens, usage.inputTokens)),
      { ...usage },
    ),
    ...chunked(saved.unpublished, LINES_PER_STATEMENT).map((some) =>
      store.insert(executionLog, ...some).onConflictDoNothing(),
    ),
  ];

  return {
    usage,
    writes,
    log(kind, text) {
      saved.lines += 1;
      saved.unpublished.push({
        executionId: execution.id,
        line: saved.lines,
        at: Date.now(),
        kind,
        text: excerpt(text, LINE_LENGTH),
      });
      save();
    },
    spend(step) {
      Object.assign(usage, step, {
        inputTokens: usage.inputTokens + step.inputTokens,
        outputTokens: usage.outputTokens + step.outputTokens,
        cost: step.cost === null ? usage.cost : (usage.cost ?? 0) + step.cost,
      });
      save();
    },
    async publish() {
      const upTo = saved.lines;
      try {
        await batch(everyWorkspace(platform), writes());
        saved.unpublished = saved.unpublished.filter(({ line }) => line > upTo);
      } catch {
        // The work goes on without the database. What was not published goes with the next attempt.
      }
    },
  };
}
