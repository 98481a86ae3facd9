import { setTimeout as sleep } from "node:timers/promises";
import type { Reply } from "./clients.ts";
import type { Contender } from "./contenders/contender.ts";
import { filler, type Scenario } from "./scenarios.ts";

/** Makes the scenario's request once, and throws unless the reply is the right one. */
export type Call = () => Promise<void>;

let sent = 0;

function check(right: boolean, reply: Reply): void {
  if (!right) throw new Error(`Wrong reply: ${JSON.stringify(reply).slice(0, 300)}`);
}

async function openCall(contender: Contender, scenario: Scenario): Promise<Call> {
  const request = await contender.connect();
  if (scenario.method === "tools/list") {
    return async () => {
      const reply = await request("tools/list", {});
      const tools = reply.result?.tools ?? [];
      check(tools.length === contender.tools && tools.some(({ name }) => name === contender.echo), reply);
    };
  }
  const bulk = scenario.argumentBytes ? { filler: filler(scenario.argumentBytes) } : {};
  const ending = ` ${scenario.argumentBytes} ${filler(scenario.resultBytes)}`;
  return async () => {
    const text = `call-${++sent}`;
    const reply = await request("tools/call", { name: contender.echo, arguments: { text, ...bulk } });
    check(reply.result?.content?.[0]?.text === text + ending, reply);
  };
}

export function openCalls(contender: Contender, scenario: Scenario, connections: number): Promise<Call[]> {
  return Promise.all(Array.from({ length: connections }, () => openCall(contender, scenario)));
}

/** Repeats each call, back to back and all side by side, for a time. Gives every latency in milliseconds. */
export async function drive(calls: Call[], seconds: number): Promise<number[]> {
  const latencies: number[] = [];
  const end = performance.now() + seconds * 1000;
  await Promise.all(
    calls.map(async (call) => {
      do {
        const start = performance.now();
        await call();
        latencies.push(performance.now() - start);
      } while (performance.now() < end);
    }),
  );
  return latencies;
}

export function percentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1] ?? Number.NaN;
}

export const median = (values: number[]): number => percentile(values, 0.5);

/** Repeats a check until it passes, for ten seconds at most. */
export async function eventually(check: () => Promise<void>): Promise<void> {
  const deadline = Date.now() + 10_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
