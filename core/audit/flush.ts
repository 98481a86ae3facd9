import { log } from "../log.ts";
import type { Platform } from "../platform.ts";
import { type CallRow, toBatches, writeBatch } from "./batch.ts";

const FLUSH_AFTER_MS = 40;
/** A flush that has not begun by now went down with the request that owned it. */
const BEGIN_WITHIN_MS = 50;
/** The same for a write, which otherwise ends by the store's time-out and one call to the spool. */
const WRITE_WITHIN_MS = 15_000;
/** What an isolate holds on to while neither the store nor the spool answers. */
const MAX_HELD_LENGTH = 16_000_000;

// These outlive any one request, so they hold values and times, and never a promise to wait for.
const waiting = new Set<CallRow>();
/** Batches that are not yet safe anywhere, each with the time from which another flush may take it over. */
const held = new Set<{ batch: string; retryAt: number }>();
let beginsBy = 0;

async function deliver(platform: Platform, batch: string): Promise<boolean> {
  try {
    await writeBatch(platform.audit, batch);
    return true;
  } catch (error) {
    log("warn", "audit.spooled", `Audit rows could not be written, and go to the spool: ${error}`);
  }
  try {
    await platform.spool(batch);
    return true;
  } catch (error) {
    log(
      "warn",
      "audit.not_spooled",
      `Audit rows could not be spooled, and wait in memory for a later flush: ${error}`,
    );
    return false;
  }
}

function shed(): void {
  let length = 0;
  for (const entry of [...held].reverse()) {
    length += entry.batch.length;
    if (length <= MAX_HELD_LENGTH) continue;
    held.delete(entry);
    log(
      "error",
      "audit.lost",
      "Audit rows were lost: neither the store nor the spool takes them, and memory is full.",
    );
  }
}

/** Writes the rows that wait, and those that an earlier flush left behind. It never throws. */
export async function flush(platform: Platform): Promise<void> {
  for (const batch of toBatches(waiting)) held.add({ batch, retryAt: 0 });
  waiting.clear();
  beginsBy = 0;
  const now = Date.now();
  const due = [...held].filter(({ retryAt }) => retryAt <= now);
  const deliveries = due.map(async (entry) => {
    entry.retryAt = now + WRITE_WITHIN_MS;
    if (await deliver(platform, entry.batch)) held.delete(entry);
    else shed();
  });
  await Promise.all(deliveries);
}

export const isFlushed = (): boolean => waiting.size === 0 && held.size === 0;

/** Has the row written as it stands at the next flush. Only the first call of a batch pays for a timer. */
export function enqueue(platform: Platform, row: CallRow, now: number): void {
  waiting.add(row);
  if (now <= beginsBy) return;
  beginsBy = now + BEGIN_WITHIN_MS;
  platform.defer(scheduler.wait(FLUSH_AFTER_MS).then(() => flush(platform)));
}
