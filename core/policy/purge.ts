import { and, isNotNull, isNull, ne, sql } from "drizzle-orm";
import { operatorItems as items } from "../../schema/inbox.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import { APPROVE } from "./approvals.ts";

const ITEMS_PER_RUN = 2000;

/** The cron's job: forgets the exact arguments of held calls that will not be made, once their agents have been told. */
export async function forgetLapsedCalls(platform: Platform): Promise<void> {
  const database = everyWorkspace(platform);
  // There is as long to use an approval as there was to give it.
  const lapsed = sql`${items.respondedAt} + ${items.expiresAt} - ${items.createdAt} < ${Date.now()}`;
  const isOver = and(
    isNotNull(items.callArguments),
    ne(items.status, "pending"),
    isNull(items.dueAt),
    sql`(${items.response} is not ${APPROVE} or ${lapsed})`,
  );
  const some = database.select({ id: items.id }).from(items).where(isOver).limit(ITEMS_PER_RUN);
  await database.update(items).set({ callArguments: null }).where(sql`${items.id} in ${some}`);
}
