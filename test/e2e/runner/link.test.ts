import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { actorOn, ok } from "../../support/clients/actor.ts";
import { temporaryFolder } from "../support/cleanup.ts";
import { patchbayCommand } from "../support/command.ts";
import { startPatchbay } from "../support/patchbay.ts";
import { startRunner } from "../support/runner.ts";

test("a runner returns by itself after a crash of the server, and gives way to a newer process", async () => {
  const patchbay = await startPatchbay();
  const runner = await startRunner(patchbay.url, patchbay.admin);
  const online = () => expect.poll(async () => (await runner.describe()).online, { timeout: 30_000 });
  expect(await runner.describe()).toMatchObject({ online: true, offer: { abilities: {} } });
  expect((await actorOn(patchbay, runner.token).get("/api/runners")).status).toBe(401);

  await patchbay.restart({ crash: true });
  await runner.printed(/Trying again[\s\S]*Connected to/);
  await online().toBe(true);

  const newer = await runner.start();
  expect(await runner.ended).toMatchObject({ code: 1, output: expect.stringContaining("Another runner") });
  newer.signal("SIGTERM");
  expect((await newer.ended).code).toBe(0);
  await online().toBe(false);
});

test("a replaced token disconnects its runner and is refused from then on", async () => {
  const { url, admin } = await startPatchbay();
  const runner = await startRunner(url, admin);

  await ok(admin.post(`/api/runners/${runner.name}/token`));

  expect((await runner.ended).output).toContain("has been given a new token");
  const env = { PATCHBAY_RUNNER_TOKEN: runner.token };
  const again = await patchbayCommand(["runner", "--url", url], { cwd: runner.base, env }).ended;
  expect(again).toMatchObject({
    code: 1,
    output: expect.stringContaining("does not accept this runner token"),
  });
});

test("a misspelt section of the config file is named before anything connects", async () => {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "runner.yaml"), "sandbocks:\n");

  const { code, output } = await patchbayCommand(["runner", "--url", "http://patchbay.invalid"], { cwd })
    .ended;

  expect(code).toBe(1);
  expect(output).toContain('"sandbocks"');
});
