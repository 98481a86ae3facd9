import { setTimeout as sleep } from "node:timers/promises";
import { startBare, startDirect } from "./contenders/baselines.ts";
import { type Contender, type Stage, setStage } from "./contenders/contender.ts";
import { mcpHubCanRun, startMcpHub } from "./contenders/mcp-hub.ts";
import { startPatchbay } from "./contenders/patchbay.ts";
import { type Call, drive, median, openCalls, percentile } from "./load.ts";
import { type Scenario, SMALL } from "./scenarios.ts";
import { cpuMicroseconds } from "./system.ts";

export interface Options {
  connections: number;
  warmup: number;
  rounds: number;
  seconds: number;
  only?: string[];
  profile?: boolean;
  match?: RegExp;
}

export interface Table {
  rows: string[][];
  note: string;
}

interface Entrant {
  start(stage: Stage): Promise<Contender>;
  enters?(scenario: Scenario): boolean;
}

interface Round {
  cpuPerCall: number;
  callsPerSecond: number;
  latencies: number[];
}

interface Lane {
  name: string;
  contender: Contender;
  calls: Call[];
  made: number;
  rounds: Round[];
}

/** Long enough for the work behind the last replies, which belongs to the round's CPU time. */
const SETTLE_MS = 300;

// These two reach one server, so their list is not a gateway's list of several.
const sameWork = ({ method, servers }: Scenario) => method === "tools/call" || servers === 1;

export const ENTRANTS: Record<string, Entrant> = {
  direct: { start: startDirect, enters: sameWork },
  "bare-worker": { start: startBare, enters: sameWork },
  "mcp-hub": { start: startMcpHub, enters: mcpHubCanRun },
  "patchbay-small": {
    start: async ({ stack }) => startPatchbay(await setStage(stack, SMALL)),
    enters: ({ method, keys, toolsPerServer, oauth = false }) =>
      method === "tools/call" && (oauth || keys > SMALL.keys || toolsPerServer > SMALL.toolsPerServer),
  },
  patchbay: { start: startPatchbay },
};

async function runRound(lane: Lane, seconds: number): Promise<Round> {
  const cpuBefore = cpuMicroseconds(lane.contender.pid);
  const start = performance.now();
  const latencies = await drive(lane.calls, seconds).catch((cause) => {
    throw new Error(`${lane.name} failed a call`, { cause });
  });
  const callsPerSecond = latencies.length / ((performance.now() - start) / 1000);
  await sleep(SETTLE_MS);
  lane.made += latencies.length;
  const cpuPerCall = (cpuMicroseconds(lane.contender.pid) - cpuBefore) / latencies.length;
  return { cpuPerCall, callsPerSecond, latencies };
}

const whole = (value: number) => Math.round(value).toLocaleString("en");

/** Rounds are compared with their neighbours in time, so a spell of noise spoils one ratio and not the median. */
function ratio(lane: Lane | undefined, other: Lane, figure: "cpuPerCall" | "callsPerSecond"): string {
  if (!lane || lane === other) return "";
  const ratios = lane.rounds.map((round, index) => round[figure] / Number(other.rounds[index]?.[figure]));
  return `${median(ratios).toFixed(2)}×`;
}

function tabulate(lanes: Lane[]): string[][] {
  const patchbay = lanes.find(({ name }) => name === "patchbay");
  const rows = lanes.map((lane) => {
    const cpu = lane.rounds.map(({ cpuPerCall }) => cpuPerCall);
    const latencies = lane.rounds.flatMap((round) => round.latencies);
    return [
      lane.name,
      whole(median(cpu)),
      `${whole(Math.min(...cpu))}-${whole(Math.max(...cpu))}`,
      whole(median(lane.rounds.map(({ callsPerSecond }) => callsPerSecond))),
      median(latencies).toFixed(1),
      percentile(latencies, 0.99).toFixed(1),
      ratio(patchbay, lane, "cpuPerCall"),
      ratio(patchbay, lane, "callsPerSecond"),
    ];
  });
  return [
    ["", "CPU µs/call", "Range", "Calls/s", "p50 ms", "p99 ms", "Patchbay's CPU", "Patchbay's calls/s"],
    ...rows,
  ];
}

/** Runs a scenario against every contender that can take part, in turns. */
export async function compare(scenario: Scenario, options: Options): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const stage = await setStage(stack, scenario);
  const lanes: Lane[] = [];
  for (const [name, { start, enters }] of Object.entries(ENTRANTS)) {
    if (enters?.(scenario) === false || options.only?.includes(name) === false) continue;
    const contender = await start(stage);
    const calls = await openCalls(contender, scenario, options.connections);
    lanes.push({ name, contender, calls, made: 0, rounds: [] });
  }

  for (const lane of lanes) await runRound(lane, options.warmup);
  for (let round = 0; round < options.rounds; round++) {
    const order = round % 2 ? lanes.toReversed() : lanes;
    for (const lane of order) lane.rounds.push(await runRound(lane, options.seconds));
  }

  const audited =
    scenario.method === "tools/call" ? lanes.filter(({ contender }) => contender.checkAudit) : [];
  for (const { contender, made } of audited) await contender.checkAudit?.(made);
  const total = (counted: Lane[]) => whole(counted.reduce((sum, { made }) => sum + made, 0));
  const audit = audited.length > 0 ? ` Patchbay's ${total(audited)} calls left one audit row each.` : "";
  return { rows: tabulate(lanes), note: `All ${total(lanes)} replies were right.${audit}` };
}
