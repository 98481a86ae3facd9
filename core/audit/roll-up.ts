import type { Exec } from "../storage/port.ts";

/** About a thousand small calls: enough to share the cost of the updates, and few enough to add up on each read. */
export const ROLL_UP_BYTES = 400_000;

const WATERMARK = "(select coalesce(max(position), 0) from watermark)";

/** It never goes back, even when retention has deleted every call. */
export const LAST_POSITION = `max((select coalesce(max(position), 0) from calls), ${WATERMARK})`;

export const BACKLOG = `select ${LAST_POSITION} - ${WATERMARK}`;

const WIDEN_RANGE = "first_id = min(first_id, excluded.first_id), last_id = max(last_id, excluded.last_id)";

// Without a `where`, SQLite would take the `on` for part of a join.
const ROLL_UP = [
  `insert into rollups select * from recent_rollups where true
    on conflict do update set calls = calls + excluded.calls, total_ms = total_ms + excluded.total_ms,
      max_ms = max(max_ms, excluded.max_ms), ${WIDEN_RANGE}`,
  `insert into sightings select * from recent_sightings where true on conflict do update set ${WIDEN_RANGE}`,
  `insert or replace into watermark (id, position) values (1, ${LAST_POSITION})`,
];

/** Adds the calls above the watermark to the roll-ups and moves it, atomically, so that each call counts once. */
export async function rollUp(audit: Exec): Promise<void> {
  await audit(ROLL_UP.map((sql) => ({ sql, params: [] })));
}
