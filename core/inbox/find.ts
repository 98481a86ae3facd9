// The queue is read through its tallies: they say which kinds of item match, and an index gives each kind's newest.
import { and, desc, eq, gt, gte, inArray, lt, type SQL, sql } from "drizzle-orm";
import { itemTallies, operatorItems } from "../../schema/inbox.ts";
import { ALL_DAYS } from "../../schema/tallies.ts";
import { DAY } from "../../schema/time.ts";
import type { Context } from "../calls/context.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";
import { totalOf } from "../storage/tallies.ts";
import type { Item } from "./items.ts";

/** The condition on the items that some tallies count. */
function countedBy(store: Store, which: SQL | undefined): SQL {
  const { kind, day } = itemTallies;
  return inArray(operatorItems.kind, store.pick({ kind }, itemTallies, and(which, eq(day, ALL_DAYS))));
}

export function totalOfItems(store: Store, which: SQL | undefined, since?: number) {
  const items = { table: operatorItems, where: countedBy(store, which), time: operatorItems.createdAt };
  return totalOf(store, { ...items, tallies: itemTallies, which }, since);
}

/** Passes over the days that an offset covers whole, without reading their items. */
async function startOf(store: Store, which: SQL | undefined, offset: number) {
  if (offset === 0) return { skipped: 0 };
  const { day, total } = itemTallies;
  const days = await store
    .pick({ day, total: sql<number>`sum(${total})` }, itemTallies, and(which, gt(day, ALL_DAYS)))
    .groupBy(day)
    .orderBy(desc(day));
  let skipped = offset;
  for (const { day, total } of days) {
    if (skipped < total) return { before: (day + 1) * DAY, skipped };
    skipped -= total;
  }
  return { before: 0, skipped: 0 };
}

/** A page of items, newest first, and how many there are in all. `which` is a condition on the tallies. */
export async function findItems(
  { platform, store }: Context,
  which: SQL | undefined,
  { since, limit, offset }: { since: number | undefined; limit: number; offset: number },
): Promise<{ rows: Item[]; total: number }> {
  const { id, createdAt } = operatorItems;
  const { before, skipped } = await startOf(store, which, offset);
  const period = and(
    since === undefined ? undefined : gte(createdAt, since),
    before === undefined ? undefined : lt(createdAt, before),
  );
  const [rows, [counted]] = await batch(everyWorkspace(platform), [
    store
      .select(operatorItems, and(countedBy(store, which), period))
      .orderBy(desc(createdAt), desc(id))
      .limit(limit)
      .offset(skipped),
    totalOfItems(store, which, since),
  ]);
  return { rows, total: counted?.total ?? 0 };
}
