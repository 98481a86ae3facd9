import { and, eq, isNotNull, lte } from "drizzle-orm";
import { wakeClock } from "../agents/wake-clock.ts";
import { Failure, toFailure } from "../failure.ts";
import { log } from "../log.ts";
import type { Platform } from "../platform.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";
import type { Duty } from "./duty.ts";

const ROWS_PER_TICK = 50;
const POSTPONED_MS = 30_000;
/** More than the cron's period, so that a clock that missed its wake is set again before it is needed. */
const LOOKAHEAD_MS = 6 * 60_000;
const MOVED = new Failure("conflict", "It was changed while it was due.");

interface Row {
  id: string;
  agentId?: string | null;
  dueAt: number;
}

async function attend(platform: Platform, workspaceId: string, duty: Duty, row: Row): Promise<void> {
  const store = workspaceStore(platform, workspaceId);
  const { table } = duty;
  const unmoved = and(eq(table.id, row.id), eq(table.dueAt, row.dueAt));
  try {
    await duty.perform({ platform, store, row: { ...row }, stillDue: store.has(table, unmoved, MOVED) });
  } catch (error) {
    if (error === MOVED) return;
    const failure = toFailure(error);
    if (failure.code === "unavailable") throw failure;
    // An agent whose queue is full, say, loses nothing and holds up no other.
    log("warn", "clock.postponed", `${row.id} is put off: ${failure.message}`);
    await store.update(table, unmoved, { dueAt: Date.now() + POSTPONED_MS });
  }
}

/** Does what is due in a workspace, each agent's in order, and says when to come again. */
export async function tick(platform: Platform, workspaceId: string, duties: Duty[]): Promise<number | null> {
  const database = everyWorkspace(platform);
  const store = workspaceStore(platform, workspaceId);
  const soonest = async (limit: number, until: number) =>
    (await batch(
      database,
      duties.map(({ table, ready }) =>
        store
          .select(table, and(lte(table.dueAt, until), ready))
          .orderBy(table.dueAt)
          .limit(limit),
      ),
    )) as unknown as Row[][];

  const found = await soonest(ROWS_PER_TICK, Date.now());
  const due = duties.flatMap((duty, index) => (found[index] ?? []).map((row) => ({ duty, row })));
  const queues = Map.groupBy(due, ({ row }) => row.agentId).values();
  await Promise.all(
    queues.map(async (queue) => {
      for (const { duty, row } of queue) await attend(platform, workspaceId, duty, row);
    }),
  );
  const times = (await soonest(1, Number.MAX_SAFE_INTEGER)).flat().map(({ dueAt }) => dueAt);
  return times.length > 0 ? Math.min(...times) : null;
}

/** The cron's job: the safety net for a change whose wake was lost. */
export async function wakeClocks(platform: Platform, duties: Duty[]): Promise<void> {
  const database = everyWorkspace(platform);
  const found = await batch(
    database,
    duties.map(({ table, ready }) =>
      database
        .selectDistinct({ id: table.workspaceId })
        .from(table)
        .where(and(isNotNull(table.dueAt), lte(table.dueAt, Date.now() + LOOKAHEAD_MS), ready)),
    ),
  );
  const workspaces = new Set(found.flat().map(({ id }) => id as string));
  await Promise.all(workspaces.values().map((id) => wakeClock(platform, id)));
}
