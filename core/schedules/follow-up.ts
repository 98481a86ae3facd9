// What comes after a schedule's run: a retry, or a delivery and a validation.
import { and, eq } from "drizzle-orm";
import { executions } from "../../schema/executions.ts";
import { scheduleDeliveries, scheduleRuns, schedules } from "../../schema/schedules.ts";
import { wakeClock } from "../agents/wake-clock.ts";
import { bookedTerms, mayUse } from "../autonomy/booking.ts";
import { agentIs, agentOf, CAN_RUN, type Duty } from "../autonomy/duty.ts";
import { accept, newExecutionId } from "../executions/accept.ts";
import type { Execution } from "../executions/run.ts";
import type { Platform } from "../platform.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";
import { startRun } from "./fire.ts";
import { type Schedule, undeliverable } from "./settings.ts";
import { followValidation, validationMessage } from "./validation.ts";

type ScheduleRun = typeof scheduleRuns.$inferSelect;

const MAX_DOUBLED_SECONDS = 300;

function retryDelayMs({ retryDelaySeconds: delay }: Schedule, { errorCode }: Execution): number {
  const doubled = Math.max(delay, Math.min(2 * delay, MAX_DOUBLED_SECONDS));
  return 1000 * (errorCode === "rate_limited" ? doubled : delay);
}

function sequelOf(schedule: Schedule, run: ScheduleRun, execution: Execution): Partial<ScheduleRun> {
  const now = Date.now();
  if (execution.status === "success")
    return schedule.validationEnabled
      ? { businessStatus: "pending_validation", dueAt: now }
      : { businessStatus: "skipped" };
  const retried = execution.status === "failed" && run.attempt <= schedule.maxRetries;
  return retried ? { dueAt: now + retryDelayMs(schedule, execution) } : {};
}

export async function followScheduleRun(platform: Platform, execution: Execution): Promise<void> {
  const { id, trigger, workspaceId, agentId, sourceId } = execution;
  if (trigger === "validation") return followValidation(platform, execution);
  if (trigger !== "schedule" && trigger !== "manual") return;
  const database = everyWorkspace(platform);
  const store = workspaceStore(platform, workspaceId);
  const [[run], [schedule]] = await batch(database, [
    store.select(scheduleRuns, eq(scheduleRuns.id, id)),
    store.select(schedules, eq(schedules.id, sourceId ?? "")),
  ]);
  if (!run || !schedule) return;

  const { deliverTo: email, name: scheduleName } = schedule;
  const text = execution.response ?? "";
  const delivered =
    email &&
    execution.status === "success" &&
    !(await undeliverable(platform, await agentOf(store, agentId), email))
      ? [{ id, agentId, email, scheduleName, text, createdAt: Date.now() }]
      : [];
  const sequel = sequelOf(schedule, run, execution);
  const unfollowed = and(eq(scheduleRuns.id, id), eq(scheduleRuns.followed, false));
  await batch(database, [
    store.update(scheduleRuns, unfollowed, { ...sequel, followed: true }),
    ...delivered.map((delivery) => store.insert(scheduleDeliveries, delivery).onConflictDoNothing()),
  ]);
  if (sequel.dueAt) await wakeClock(platform, workspaceId);
}

/** Starts the retry or the validation that a run is waiting for. */
export const followUpDuty: Duty<typeof scheduleRuns> = {
  table: scheduleRuns,
  ready: agentIs(scheduleRuns, CAN_RUN),
  async perform({ platform, store, row: run, stillDue }) {
    const database = everyWorkspace(platform);
    const agent = await agentOf(store, run.agentId);
    const [[schedule], [execution]] = await batch(database, [
      store.select(schedules, eq(schedules.id, run.scheduleId)),
      store.select(executions, eq(executions.id, run.id)),
    ]);
    if (!schedule || !execution) return;
    const settle = (values: Partial<ScheduleRun> = {}) => ({
      guards: [stillDue],
      writes: [store.update(scheduleRuns, eq(scheduleRuns.id, run.id), { ...values, dueAt: null })],
    });
    const { trigger, depth, askers } = execution;
    const requesterId = execution.requesterId ?? schedule.requesterId;

    if (execution.status === "success") {
      const terms = bookedTerms(agent, {
        ...schedule,
        requesterId,
        askers,
        timeoutSeconds: schedule.validationTimeoutSeconds,
      });
      const id = newExecutionId();
      const task = {
        ...terms,
        id,
        depth,
        sourceId: schedule.id,
        message: validationMessage(schedule, execution),
      };
      await accept(platform, agent, [{ ...task, trigger: "validation" }], settle({ validationId: id }));
      return;
    }
    const wanted = trigger === "manual" || (schedule.dueAt !== null && agent.autonomy);
    if (wanted && (await mayUse(platform, requesterId, agent))) {
      const retry = { trigger, depth, requesterId, askers, attempt: run.attempt + 1, retryOf: run.id };
      await startRun(platform, agent, schedule, retry, settle());
    } else await batch(database, settle().writes);
  },
};
