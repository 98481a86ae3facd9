import { eq } from "drizzle-orm";
import { reminders } from "../../schema/reminders.ts";
import { bookedTerms, LOST_ACCESS, mayUse } from "../autonomy/booking.ts";
import { AUTONOMOUS, agentIs, agentOf, type Duty } from "../autonomy/duty.ts";
import { accept, newExecutionId } from "../executions/accept.ts";
import { batch, everyWorkspace } from "../storage/database.ts";

export type Reminder = typeof reminders.$inferSelect;

export const reminderDuty: Duty<typeof reminders> = {
  table: reminders,
  ready: agentIs(reminders, AUTONOMOUS),
  async perform({ platform, store, row: reminder, stillDue }) {
    const agent = await agentOf(store, reminder.agentId);
    const guards = [stillDue];
    const end = (values: Partial<Reminder>) => [
      store.update(reminders, eq(reminders.id, reminder.id), { ...values, dueAt: null }),
    ];
    if (!(await mayUse(platform, reminder.requesterId, agent))) {
      await batch(everyWorkspace(platform), end({ status: "failed", error: LOST_ACCESS }), guards);
      return;
    }
    const id = newExecutionId();
    const task = { ...bookedTerms(agent, reminder), id, sourceId: reminder.id, message: reminder.message };
    const writes = end({ status: "fired", executionId: id });
    await accept(platform, agent, [{ ...task, trigger: "reminder" }], { guards, writes });
  },
};
