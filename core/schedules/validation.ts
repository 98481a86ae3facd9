import { eq } from "drizzle-orm";
import { scheduleRuns, schedules } from "../../schema/schedules.ts";
import type { Execution } from "../executions/run.ts";
import { alert } from "../inbox/items.ts";
import type { Platform } from "../platform.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";
import type { Schedule } from "./settings.ts";

const SHOWN_LENGTH = 30_000;
const REASON_LENGTH = 4000;
/** The first word, or the first field of a JSON verdict. Anything else is not a pass. */
export const PASS = /^[\W_]*(json\W+)?((status|verdict)\W+)?pass(ed)?(?![a-z])/i;

export function validationMessage({ validationPrompt }: Schedule, run: Execution): string {
  return [
    "Check whether an earlier run did its task. Do not do the task yourself, and change nothing.",
    validationPrompt,
    `<task>\n${run.message.slice(0, SHOWN_LENGTH)}\n</task>`,
    `<result>\n${run.response?.slice(0, SHOWN_LENGTH) ?? ""}\n</result>`,
    "Begin your reply with one word, PASS, PARTIAL or FAIL, and then give your reasons.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Gives the run that was checked its verdict. */
export async function followValidation(platform: Platform, validation: Execution): Promise<void> {
  const store = workspaceStore(platform, validation.workspaceId);
  const checked = eq(scheduleRuns.validationId, validation.id);
  const found = await store
    .select(scheduleRuns, checked)
    .$dynamic()
    .innerJoin(schedules, eq(schedules.id, scheduleRuns.scheduleId))
    .get();
  if (!found) return;
  const { schedule_runs: run, schedules: schedule } = found;
  const judge = (businessStatus: typeof run.businessStatus) =>
    store.update(scheduleRuns, checked, { businessStatus });
  if (validation.status === "cancelled") return void (await judge("skipped"));
  if (PASS.test(validation.response ?? "")) return void (await judge("validated"));
  await batch(everyWorkspace(platform), [
    judge("failed_validation"),
    alert(
      store,
      { id: run.agentId },
      {
        requestId: `validation of ${run.id}`,
        title: `A run of '${schedule.name}' failed its validation`,
        question: (validation.response ?? `The check failed: ${validation.error}`).slice(0, REASON_LENGTH),
        executionId: run.id,
        context: { schedule_id: schedule.id, validation_execution_id: validation.id },
      },
    ),
  ]);
}
