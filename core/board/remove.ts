import { and, eq, type SQL, sql } from "drizzle-orm";
import { stages, taskAsks, tasks, timeline } from "../../schema/board.ts";
import { operatorItems } from "../../schema/inbox.ts";
import type { Context } from "../calls/context.ts";
import { cancellation, interrupt } from "../executions/control.ts";
import { among, batch, everyWorkspace } from "../storage/database.ts";
import { purge } from "../storage/purge.ts";
import { openOn } from "./start.ts";

const AT_ONCE = 100;

/** Deletes tasks a few at a time, since one cascade would hold the database up. Their runs and open asks end. */
export async function removeTasks({ platform, store }: Context, which: SQL): Promise<void> {
  for (;;) {
    const ids = (await store.pick({ id: tasks.id }, tasks, which).limit(AT_ONCE)).map(({ id }) => id);
    if (ids.length === 0) return;
    await purge(platform, timeline, among(timeline.taskId, ids));
    const theirs = sql`from ${tasks} where ${among(tasks.id, ids)}`;
    const asked = sql`${operatorItems.id} in (select item_id from ${taskAsks} where ${among(taskAsks.taskId, ids)})`;
    const [, , , ...cancelled] = await batch(everyWorkspace(platform), [
      store.update(operatorItems, and(asked, eq(operatorItems.status, "pending")), {
        status: "cancelled",
        dueAt: null,
      }),
      store.update(stages, sql`${stages.id} in (select stage_id ${theirs})`, {
        tasks: sql`${stages.tasks} - (select count(*) ${theirs} and +stage_id = ${stages.id})`,
      }),
      store.delete(tasks, among(tasks.id, ids)),
      // Given a list of tasks, the planner would read all of the workspace's executions.
      ...ids.map((id) => cancellation(store, openOn(id), "Its task was deleted.")),
    ]);
    await interrupt(platform, cancelled.flat());
  }
}
