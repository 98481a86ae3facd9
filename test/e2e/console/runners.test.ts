import { expect, test } from "vitest";
import { startPatchbay } from "../support/patchbay.ts";
import { STDIO_SERVER, startRunner } from "../support/runner.ts";
import { adminWindow, confirm, errorOf, fill, inspect, mainText, press, row } from "./browser.ts";

test("an admin adds a runner, controls its server, reads the log and removes it", {
  timeout: 240_000,
}, async () => {
  const patchbay = await startPatchbay();
  const { admin } = patchbay;
  const page = await adminWindow(patchbay);
  await page.goto("/runners/_new");
  await fill(page, { Name: "No Good" });
  await press(page, "Add runner");
  expect(await errorOf(page, "Name")).toContain("lower-case");
  await fill(page, { Name: "spare" });
  await press(page, "Add runner");
  expect(await mainText(page)).toMatch(/PATCHBAY_RUNNER_TOKEN=patchbay_runner_\S+/);

  const runner = await startRunner(patchbay.url, admin, {
    servers: { fixture: STDIO_SERVER },
    sandbox: null,
  });
  await expect
    .poll(async () => (await admin.get("/api/servers/fixture")).body.health, { timeout: 30_000 })
    .toBe("up");
  await inspect(page, "/runners", "runner");
  expect(await row(page, "workshop").innerText()).toContain("Connected");
  expect(await row(page, "spare").innerText()).toContain("Not started yet");
  await inspect(page, "/runners/workshop", "runner");
  expect(await row(page, "fixture").innerText()).toContain("Running");

  await inspect(page, "/servers/fixture", "runner");
  expect(await mainText(page)).toContain("A banner that is not JSON");
  await press(page, "Stop");
  expect(await mainText(page)).toContain("The process was ended by SIGTERM");
  await press(page, "Start");
  expect(await mainText(page)).toContain("Started fixture.");
  await press(page, "Edit");
  await fill(page, { Description: "For tests" });
  await press(page, "Save");
  expect(await mainText(page)).toContain("For tests");

  await page.goto("/runners/workshop");
  await confirm(page, "Remove");
  expect((await runner.ended).output).toContain("has been removed");
});
