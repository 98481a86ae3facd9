// Each .backup here is the data of a released format, and is never changed. Its .json has what Patchbay then said of it.
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Actor, actorOn, ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { temporaryFolder } from "../support/cleanup.ts";
import { remotely } from "../support/command.ts";
import { STORAGES, startPatchbay } from "../support/patchbay.ts";
import { readingsOf, writeFixture } from "./fixture.ts";

/** The bot and the payment plan in a fixture must not reach the real services. */
const OFFLINE = { PATCHBAY_TELEGRAM_API_URL: "unset:", PATCHBAY_NEVERMINED_API_URL: "unset:" };

async function expectReadings(reader: Actor, readings: object) {
  expect(await readingsOf(reader, Object.keys(readings))).toMatchObject(readings);
}

async function expectToOpen(path: string, storage) {
  const { key, readings, member, downloads = {} } = JSON.parse(readFileSync(`${path}.json`, "utf8"));
  const { admin, fetch } = await startPatchbay({ storage, settings: OFFLINE });

  expect(await remotely(admin, "restore", `${path}.backup`)).toMatchObject({ code: 0 });

  await expectReadings(admin, readings);
  if (member) await expectReadings(actorOn(admin.gateway, member.key), member.readings);
  for (const [link, content] of Object.entries(downloads))
    expect(await (await fetch(link)).text()).toBe(content);
  expect((await rpcClient(actorOn(admin.gateway, key)).request("ping")).status).toBe(200);

  // The triggers that keep totals are there, and have counted nothing twice.
  await ok(admin.post("/api/operator-queue", { request_id: "restored", title: "Go?", type: "question" }));
  const { items, total } = await ok(admin.get("/api/operator-queue"));
  expect([items[0].request_id, total]).toEqual(["restored", items.length]);
}

describe.each(globSync("*.backup", { cwd: import.meta.dirname }))("%s", (name) => {
  test.each(STORAGES)("opens whole on %s storage", (storage) =>
    expectToOpen(join(import.meta.dirname, basename(name, ".backup")), storage),
  );
});

test("a fixture that is made now opens whole on either storage", async () => {
  const path = join(temporaryFolder(), "now");
  await writeFixture(path);

  for (const storage of STORAGES) await expectToOpen(path, storage);
});
