import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { startModel } from "../../support/model.ts";
import { atEnd } from "../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../support/patchbay.ts";
import { adminWindow, confirm, errorOf, field, fill, inspect, mainText, press, row } from "./browser.ts";

const MARKUP = "<b>bold</b>";
const ASKING = [
  {
    call: "ask_operator",
    with: { request_id: "1", type: "approval", title: "Deploy?", question: MARKUP, proposal: { version: 7 } },
  },
  { call: "send_notification", with: { notification_type: "info", title: "Built", message: MARKUP } },
];
const script = ({ message, results }) =>
  message === "Ask me" && results.length === 0 ? ASKING : `You said: ${message}`;

let patchbay: Patchbay;
let page: Page;
let model: Awaited<ReturnType<typeof startModel>>;

beforeAll(async () => {
  [patchbay, model] = await Promise.all([startPatchbay(), startModel(script)]);
  atEnd(() => model.stop());
  await ok(patchbay.admin.post("/api/agents", { name: "worker", runtime: model.runtime }));
  page = await adminWindow(patchbay);
});

test("a schedule is made, run, edited and deleted", { timeout: 180_000 }, async () => {
  const { admin } = patchbay;
  await ok(admin.post("/api/agents/worker/reminders", { message: `Check ${MARKUP}`, delay_seconds: 7200 }));
  const subscription = { source_agent: "worker", event_type: "report.ready", target_message: "Read it" };
  await ok(admin.post("/api/agents/worker/event-subscriptions", subscription));
  await page.goto("/agents/worker");
  await press(page, "Schedules");
  await press(page, "New schedule");
  await fill(page, { Name: "Digest", Task: "Write it", "Cron expression": "0 25 * * *" });
  await press(page, "Create schedule");
  expect(await errorOf(page, "Cron expression")).toContain("hour");
  await fill(page, { "Cron expression": "0 9 29 2 *", "Time zone": "Europe/Berlin" });
  await press(page, "Create schedule");

  await press(row(page, "Digest"), "Run now");
  await expect.poll(() => model.prompts).toMatchObject([{ message: "Write it" }]);
  await press(page, "Switch autonomy off");
  expect(await row(page, `Check ${MARKUP}`).innerText()).toContain("Held");
  await inspect(page, "/agents/worker/schedules", "used");
  await press(row(page, "Digest"), "Switch off");
  await press(row(page, MARKUP), "Cancel");
  await confirm(row(page, "report.ready"), "Delete");
  expect(await mainText(page)).toMatch(/No reminder is pending.*No subscriptions/s);

  await press(page, "Digest");
  await inspect(page, new URL(page.url()).pathname, "used");
  expect(await mainText(page)).toContain("You said: Write it");
  await fill(page, { Retries: "3" });
  await press(page, "Save");
  expect((await ok(admin.get("/api/agents/worker/schedules"))).schedules).toMatchObject([
    { max_retries: 3, enabled: false, timezone: "Europe/Berlin" },
  ]);
  await press(page, "Digest");
  await confirm(page, "Delete");
  expect(await mainText(page)).toContain("No schedules yet");
});

test("an approval is answered in the inbox, and the agent hears of it", { timeout: 180_000 }, async () => {
  await ok(patchbay.admin.post("/api/agents/worker/chat", { message: "Ask me" }));

  await inspect(page, "/inbox", "asked");
  expect(await mainText(page)).toContain(MARKUP);
  await field(page, "reject").check();
  await fill(page, { Comment: "Not on a Friday" });
  await press(page, "Send decision");
  expect(await mainText(page)).toContain("Nothing is waiting for you");
  await expect.poll(() => model.prompts.at(-1)?.message).toContain("Not on a Friday");

  await inspect(page, "/inbox/notifications", "asked");
  await press(row(page, "Built"), "Mark as read");
  expect(await row(page, "Built").innerText()).not.toContain("Mark as read");
});
