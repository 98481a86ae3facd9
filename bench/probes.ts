// Measurements of Patchbay alone, which are not a matter of load.
import { setTimeout as sleep } from "node:timers/promises";
import { type Bundle, loadBundle } from "../cli/bundle.ts";
import type { Options, Table } from "./compare.ts";
import { bareWorker, serveWorker } from "./contenders/baselines.ts";
import { setStage } from "./contenders/contender.ts";
import { SECRETS, startPatchbay } from "./contenders/patchbay.ts";
import { drive, median, openCalls } from "./load.ts";
import { SMALL } from "./scenarios.ts";
import { cpuMicroseconds } from "./system.ts";

/** So much longer than a call takes that a latency, divided by it, counts the round trips waited for. */
const DATABASE_DELAY_MS = 100;
const IDLE_MS = 5000;

export async function roundTrips({ rounds, seconds }: Options): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const scenario = { ...SMALL, libsqlDelayMs: DATABASE_DELAY_MS };
  const calls = await openCalls(await startPatchbay(await setStage(stack, scenario)), scenario, 1);
  await drive(calls, 1);
  const warm = await drive(calls, rounds * seconds);
  const afterIdle: number[] = [];
  for (let round = 0; round < rounds; round++) {
    await sleep(IDLE_MS);
    afterIdle.push(...(await drive(calls, 0)));
  }
  const row = (name: string, latencies: number[]) => {
    const waits = latencies.map((latency) => Math.min(2, Math.floor(latency / DATABASE_DELAY_MS)));
    return [name, ...[0, 1, 2].map((count) => `${waits.filter((waited) => waited === count).length}`)];
  };
  return {
    rows: [
      ["Calls that waited for", "0", "1", "2 or more"],
      row("Warm", warm),
      row("After 5 idle seconds", afterIdle),
    ],
    note: `Each round trip took ${DATABASE_DELAY_MS} ms.`,
  };
}

/** workerd compiles and evaluates a Worker before it listens. */
async function cpuUntilListening(bundle: Bundle): Promise<number> {
  await using stack = new AsyncDisposableStack();
  return cpuMicroseconds((await serveWorker(stack, bundle, SECRETS)).pid) / 1000;
}

export async function startUp({ rounds }: Options): Promise<Table> {
  const [patchbay, bare] = [await loadBundle(), await bareWorker()];
  const extra: number[] = [];
  for (let round = 0; round < rounds; round++) {
    extra.push((await cpuUntilListening(patchbay)) - (await cpuUntilListening(bare)));
  }
  const figures = [median(extra), Math.min(...extra), Math.max(...extra)].map((ms) => ms.toFixed(0));
  return {
    rows: [
      ["", "CPU ms", "Least", "Most"],
      ["patchbay", ...figures],
    ],
    note: "workerd's CPU time until it listens, less the same with the bare Worker.",
  };
}
