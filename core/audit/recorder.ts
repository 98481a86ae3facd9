import { getTableColumns, sql } from "drizzle-orm";
import { calls } from "../../schema/audit.ts";
import type { CallStart, Verdict } from "../calls/record.ts";
import { newId } from "../ids.ts";
import type { Platform } from "../platform.ts";
import { batch, chunked, MAX_PARAMETERS, openDatabase } from "../storage/database.ts";

type CallRow = typeof calls.$inferSelect;

const FLUSH_AFTER_MS = 40;
const SUMMARY_LENGTH = 4096;

const pending = new Set<CallRow>();

async function flush(platform: Platform): Promise<void> {
  await scheduler.wait(FLUSH_AFTER_MS);
  const rows = [...pending];
  pending.clear();
  const database = openDatabase(platform.audit);
  const set = {
    outcome: sql`excluded.outcome`,
    durationMs: sql`excluded.duration_ms`,
    resultSummary: sql`excluded.result_summary`,
    errorMessage: sql`excluded.error_message`,
  };
  const perStatement = Math.floor(MAX_PARAMETERS / Object.keys(getTableColumns(calls)).length);
  const writes = chunked(rows, perStatement).map((some) =>
    database.insert(calls).values(some).onConflictDoUpdate({ target: calls.id, set }),
  );
  await batch(database, writes);
}

function enqueue(platform: Platform, row: CallRow): void {
  if (pending.size === 0) platform.defer(flush(platform));
  pending.add(row);
}

export function recordCall(platform: Platform, call: CallStart): (verdict: Verdict) => void {
  const { caller, server } = call;
  const row: CallRow = {
    id: newId(),
    workspaceId: caller.workspace.id,
    calledAt: Date.now(),
    durationMs: null,
    serverId: server?.id ?? null,
    serverName: server?.name ?? null,
    method: call.method,
    toolName: call.name,
    userId: caller.user.id,
    userName: caller.user.name,
    keyId: caller.key?.id ?? null,
    keyName: caller.key?.name ?? null,
    agentId: null,
    client: call.client,
    argumentsJson: JSON.stringify(call.arguments ?? {}).slice(0, SUMMARY_LENGTH),
    resultSummary: null,
    outcome: "running",
    errorMessage: null,
  };
  enqueue(platform, row);
  return ({ outcome, summary, error }) => {
    row.outcome = outcome;
    row.durationMs = Date.now() - row.calledAt;
    row.resultSummary = summary?.slice(0, SUMMARY_LENGTH) ?? null;
    row.errorMessage = error ?? null;
    enqueue(platform, row);
  };
}
