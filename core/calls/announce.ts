import { and, eq, type SQL, sql } from "drizzle-orm";
import type { BatchResponse } from "drizzle-orm/batch";
import { workspaces } from "../../schema/access.ts";
import { type News, webhookDeliveries, webhooks } from "../../schema/webhooks.ts";
import { newId } from "../ids.ts";
import { log } from "../log.ts";
import type { Platform } from "../platform.ts";
import { batch, type Database, everyWorkspace, type Query } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";

export interface Announcement extends News {
  workspaceId: string;
  /** Whether it is news. This is asked in the batch, before its writes, so only one isolate finds that it is. */
  when: SQL;
}

/** Queues a delivery for each webhook that wants one, and reads the workspace's name if there was news at all. */
function queue(database: Database, { workspaceId, when, ...news }: Announcement): [Query, Query] {
  const now = Date.now();
  const wanting = and(
    eq(webhooks.workspaceId, workspaceId),
    eq(webhooks.enabled, true),
    sql`${news.type} in (select value from json_each(${webhooks.events}))`,
  );
  const rows = sql`select ${newId()} || lower(hex(randomblob(4))), workspace_id, id, ${JSON.stringify(news)},
    0, null, null, ${now}, ${now} from ${webhooks} where ${wanting} and (${when})`;
  return [
    database.insert(webhookDeliveries).select(rows).returning({ id: webhookDeliveries.id }),
    database
      .select({ name: workspaces.name })
      .from(workspaces)
      .where(and(eq(workspaces.id, workspaceId), sql`(${when})`)),
  ];
}

/** Runs a batch that may be news. The deliveries are stored with the change itself, so none is lost or invented. */
export async function batchAnnouncing<const Writes extends readonly Query[]>(
  platform: Platform,
  announcements: Announcement[],
  writes: Writes,
  guards?: Guard[],
): Promise<BatchResponse<Writes>> {
  const database = everyWorkspace(platform);
  const queries = [...announcements.flatMap((announcement) => queue(database, announcement)), ...writes];
  const results: unknown[] = await batch(database, queries, guards);
  for (const { type, text, workspaceId } of announcements) {
    const [queued, [workspace]] = results.splice(0, 2) as [unknown[], { name: string }[]];
    const level = type === "server.sick" || type === "connection.expired" ? "warn" : "info";
    if (workspace) log(level, type, text, { workspace: workspace.name });
    // If the clock misses this, the cron finds the deliveries.
    if (queued.length > 0)
      platform.defer(
        platform
          .clock(workspaceId)
          .wake(workspaceId)
          .catch(() => {}),
      );
  }
  return results as BatchResponse<Writes>;
}
