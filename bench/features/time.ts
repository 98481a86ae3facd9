import { median } from "../load.ts";
import { cost } from "../system.ts";
import type { World } from "./world/build.ts";

/** The work that is timed. It throws unless it succeeded. */
export type Work = () => Promise<unknown>;

export interface Probe {
  through: "MCP" | "REST" | "Console" | "CLI" | "Other";
  name: string;
  /** Sets one run up, which is not timed. */
  prepare(world: World): Work | Promise<Work>;
  /** Whether a second run would find nothing left to do. */
  once?: boolean;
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
export async function time({ prepare, once }: Probe, worlds: World[], most: number): Promise<Timing> {
  const deadline = performance.now() + BUDGET_MS;
  const prepareAll = () => Promise.all(worlds.map(prepare));
  const costOf = (work: Work, at: number): Promise<Cost> => cost(worlds[at].patchbay.pid(), work);
  const first = await Promise.all((await prepareAll()).map(costOf));
  const later: Cost[][] = [];
  while (!once && later.length < most && performance.now() < deadline)
    later.push(await Array.fromAsync(await prepareAll(), costOf));
  const rounds = later.length > 0 ? later : [first];
  const medians = (of: keyof Cost) => worlds.map((_, at) => median(rounds.map((round) => round[at][of])));
  return { runs: rounds.length, ms: medians("ms"), cpuMs: medians("cpuMs") };
}
