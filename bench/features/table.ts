import type { Table } from "../compare.ts";
import { median } from "../load.ts";
import type { Probe, Timing } from "./time.ts";

export type Outcome = Probe & (Timing | { error: Error });

const HEAD = [
  "Through",
  "Feature",
  "Runs",
  "ms, usual",
  "ms, 10×",
  "Ratio",
  "CPU ms, usual",
  "CPU ms, 10×",
  "Ratio",
];

const cells = ([usual, large]: number[]): string[] =>
  [usual, large, large / usual].map((figure) => (Number.isFinite(figure) ? figure.toFixed(1) : ""));

function summary([through, timings]: [string, Timing[]]): string {
  const [usual, large] = [0, 1].map((at) => median(timings.map(({ ms }) => ms[at])).toFixed(1));
  return `- ${through}: ${timings.length} timed, with a median of ${usual} ms, and ${large} at 10×.`;
}

export function tableOf(outcomes: Outcome[], heapMegabytes: number): Table {
  const timed = outcomes.filter((outcome) => "runs" in outcome);
  const untimed = outcomes.filter((outcome) => "error" in outcome);
  const rows = timed
    .toSorted((a, b) => b.cpuMs[1] - a.cpuMs[1])
    .map(({ through, name, runs, ms, cpuMs }) => [through, name, `${runs}`, ...cells(ms), ...cells(cpuMs)]);
  return {
    rows: [HEAD, ...rows],
    note: [
      `Medians, one request at a time. The CPU time is workerd's. The larger isolate then holds ${heapMegabytes.toFixed(0)} MB.`,
      ...[...Map.groupBy(timed, ({ through }) => through)].map(summary),
      `\nNot timed: ${untimed.length}.`,
      ...untimed.map(({ through, name, error }) => `- ${through} ${name}: ${error.message.slice(0, 300)}`),
    ].join("\n"),
  };
}
