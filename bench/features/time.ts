import { median } from "../load.ts";
import { cost, type Stack } from "../system.ts";
import type { World } from "./world/build.ts";

/** The work that is timed. It throws unless it succeeded. */
export type Work = () => Promise<unknown>;

export interface Probe {
  through: "MCP" | "REST" | "Console" | "CLI" | "Other";
  name: string;
  /** Sets one run up. Neither that is timed, nor the end of what is on the stack. */
  prepare(world: World, stack: Stack): Work | Promise<Work>;
  /** How often it can be run again, if that is limited. */
  repeats?: number;
}

/** Medians, one for each size. */
export interface Timing {
  runs: number;
  ms: number[];
  cpuMs: number[];
}

type Cost = Awaited<ReturnType<typeof cost>>;

/** No new round starts after this. What waits a second for leases to end is thus run once. */
const BUDGET_MS = 900;

/** The first run, on all sizes at once, warms the code up, and counts only if there is no other. Then they take turns. */
export async function time(
  { prepare, repeats = Infinity }: Probe,
  worlds: World[],
  most: number,
): Promise<Timing> {
  const deadline = performance.now() + BUDGET_MS;
  const costOf = (work: Work, at: number): Promise<Cost> => cost(worlds[at].patchbay.pid(), work);
  async function round(run: (works: Work[]) => Promise<Cost[]>): Promise<Cost[]> {
    await using stack = new AsyncDisposableStack();
    return await run(await Promise.all(worlds.map((world) => prepare(world, stack))));
  }
  const first = await round((works) => Promise.all(works.map(costOf)));
  const later: Cost[][] = [];
  while (later.length < Math.min(most, repeats) && performance.now() < deadline)
    later.push(await round((works) => Array.fromAsync(works, costOf)));
  const rounds = later.length > 0 ? later : [first];
  const medians = (of: keyof Cost) => worlds.map((_, at) => median(rounds.map((costs) => costs[at][of])));
  return { runs: rounds.length, ms: medians("ms"), cpuMs: medians("cpuMs") };
}
