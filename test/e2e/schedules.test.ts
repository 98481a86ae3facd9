import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { startModel } from "../support/model.ts";
import { atEnd } from "./support/cleanup.ts";
import { startPatchbay } from "./support/patchbay.ts";

const MINUTE = 60_000;

/** Books a schedule and a reminder, and kills the server. Only an alarm that survived can start them. */
async function crashBeforeDue(options: Parameters<typeof startPatchbay>[0]) {
  const [patchbay, model] = await Promise.all([startPatchbay(options), startModel()]);
  atEnd(() => model.stop());
  const { admin } = patchbay;
  await ok(admin.post("/api/agents", { name: "worker", runtime: model.runtime }));
  const minute = new Date(Date.now() + MINUTE + 15_000).getUTCMinutes();
  const { schedule } = await ok(
    admin.post("/api/agents/worker/schedules", {
      name: "Hourly",
      cron_expression: `${minute} * * * *`,
      message: "schedule",
    }),
  );
  const reminder = await ok(
    admin.post("/api/agents/worker/reminders", { message: "reminder", delay_seconds: 60 }),
  );
  await patchbay.restart({ crash: true });

  await expect.poll(() => model.prompts.length, { timeout: 2 * MINUTE, interval: 250 }).toBe(2);
  const runs = async () => (await ok(admin.get("/api/agents/worker/executions"))).executions;
  await expect.poll(runs).toMatchObject([{ status: "success" }, { status: "success" }]);
  await patchbay.restart({ crash: true });
  await patchbay.runCron();

  const due = { schedule: schedule.next_run_at, reminder: reminder.fire_at };
  const found = await runs();
  expect(found.map(({ triggered_by }) => triggered_by).sort()).toEqual(["reminder", "schedule"]);
  for (const { triggered_by, created_at } of found)
    expect(Date.parse(created_at)).toBeGreaterThanOrEqual(Date.parse(due[triggered_by]));
  expect(model.prompts).toHaveLength(2);
}

// The waits are real, so the two set-ups share them.
test("a schedule and a reminder each fire once after a SIGKILL", { timeout: 4 * MINUTE }, async () => {
  await Promise.all([
    crashBeforeDue({ storage: "embedded" }),
    crashBeforeDue({ storage: "libsql", isolates: 2 }),
  ]);
});
