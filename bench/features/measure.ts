// Every feature, by every way in, at a usual team's size and at ten times that.
import { setTimeout as sleep } from "node:timers/promises";
import { inject, test } from "vitest";
import { liveMegabytes } from "../../test/support/inspector.ts";
import type { Options, Table } from "../compare.ts";
import { setStage } from "../contenders/contender.ts";
import { profileOf } from "../profile.ts";
import { SMALL } from "../scenarios.ts";
import { forkServer } from "../system.ts";
import { commandProbes } from "./probes/commands.ts";
import { operationProbes } from "./probes/operations.ts";
import { pageProbes } from "./probes/pages.ts";
import { TRAFFIC } from "./probes/traffic.ts";
import { type Outcome, tableOf } from "./table.ts";
import { time } from "./time.ts";
import { buildWorld, loadOperations } from "./world/build.ts";

const SCALES = [1, 10];
/** By then the slots of the seeded executions have tidied up. */
const SETTLE_MS = 6000;

async function measure({ rounds, profile, match = /./ }: Options): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const { upstream } = await setStage(stack, SMALL);
  const model = await forkServer(stack, "processes/model.ts", ["0"]);
  const operations = await loadOperations();
  const worlds = await Promise.all(
    SCALES.map((scale) => buildWorld(scale, operations, { upstream, modelUrl: model.url })),
  );
  const [usual, large] = worlds;
  await sleep(SETTLE_MS);

  const { reads, changes } = operationProbes(operations);
  // Reads come first, so that they meet the sizes that were seeded.
  const probes = [...reads, ...pageProbes(usual), ...(await commandProbes()), ...TRAFFIC, ...changes];
  const outcomes: Outcome[] = [];
  async function timeAll(): Promise<void> {
    for (const probe of probes.filter(({ through, name }) => match.test(`${through} ${name}`)))
      outcomes.push({ ...probe, ...(await time(probe, worlds, rounds).catch((error) => ({ error }))) });
  }
  if (profile) return await profileOf("features", await large.patchbay.inspector(), timeAll);
  await timeAll();
  return tableOf(outcomes, await liveMegabytes(await large.patchbay.inspector()));
}

test("features", async ({ task }) => {
  task.meta.table = await measure(inject("options"));
});
