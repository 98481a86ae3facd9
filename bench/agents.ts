// What Patchbay adds to the work of agents, whose model takes a fixed time.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Options, Table } from "./compare.ts";
import { setStage } from "./contenders/contender.ts";
import { asAdmin, startPatchbay } from "./contenders/patchbay.ts";
import { drive, median, openCalls, percentile } from "./load.ts";
import { profileOf } from "./profile.ts";
import { SMALL } from "./scenarios.ts";
import { cpuMicroseconds, forkServer, type Stack } from "./system.ts";

const MODEL_MS = 200;
const [TASKS, CONCURRENCY] = [50, 10];
const [CHATS, LOOP_RUNS] = [10, 10];
/** A slot's object tidies up by alarm. That must count for the row that caused it, and not slow the next. */
const TIDY_MS = 6000;
const CROWD = 200;
/** The crowd's model takes this long. All of them are then running all the time, at 20 executions a second. */
const CROWD_MODEL_MS = 10_000;

async function startAgents(stack: Stack, count: number, modelMs: number, inspect = false) {
  const patchbay = await startPatchbay(await setStage(stack, SMALL), { inspect });
  const model = await forkServer(stack, "processes/model.ts", [`${modelMs}`]);
  const runtime = { provider: "openai-compatible", base_url: model.url, model: "bench" };
  const agents = Array.from({ length: count }, (_, index) => `${patchbay.url}/api/agents/agent-${index}`);
  for (const index of agents.keys())
    await asAdmin(`${patchbay.url}/api/agents`, {
      name: `agent-${index}`,
      runtime,
      grants: ["up0"],
      max_parallel: count === 1 ? CONCURRENCY : 1,
    });
  return { patchbay, agents };
}

function expectRight(right: boolean, reply: unknown): void {
  if (!right) throw new Error(`Wrong reply: ${JSON.stringify(reply).slice(0, 300)}`);
}

async function timed(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function chat(agent: string, parallel = false): Promise<void> {
  const message = randomUUID();
  const reply = await asAdmin<{ response: string }>(`${agent}/chat`, { message, parallel });
  expectRight(reply.response === message, reply);
}

async function fanOut(agent: string): Promise<void> {
  const tasks = Array.from({ length: TASKS }, () => randomUUID()).map((id) => ({ id, message: id }));
  const reply = await asAdmin<{ results?: { response: string }[] }>(`${agent}/fan-out`, {
    tasks,
    max_concurrency: CONCURRENCY,
  });
  expectRight(
    tasks.every(({ id }, index) => reply.results?.[index]?.response === id),
    reply,
  );
}

/** Gives the milliseconds that the loop took by Patchbay's own clock, which polling does not blur. */
async function loop(agent: string): Promise<number> {
  const { loop_id } = await asAdmin<{ loop_id: string }>(`${agent}/loops`, {
    message: "{{run}}",
    max_runs: LOOP_RUNS,
  });
  await sleep(LOOP_RUNS * MODEL_MS);
  for (;;) {
    await sleep(MODEL_MS);
    const status = await asAdmin<{
      stop_reason: string | null;
      last_response: string;
      elapsed_seconds: number;
    }>(new URL(`/api/loops/${loop_id}`, agent).href);
    if (status.stop_reason === null) continue;
    expectRight(status.last_response === `${LOOP_RUNS}`, status);
    return status.elapsed_seconds * 1000;
  }
}

export async function agentOverheads({ rounds, warmup, seconds, profile }: Options): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const { patchbay, agents } = await startAgents(stack, 1, MODEL_MS, profile);
  const agent = `${agents[0]}`;
  const keepBusy = (duration: number) => drive([() => fanOut(agent)], duration);
  await keepBusy(warmup);
  if (profile) return await profileOf("agents", await patchbay.inspector(), () => keepBusy(rounds * seconds));
  await sleep(TIDY_MS);

  async function row(name: string, target: string, executions: number, measure: () => Promise<number>) {
    const figures: number[] = [];
    const before = cpuMicroseconds(patchbay.pid);
    for (let round = 0; round < rounds; round++) figures.push(await measure());
    await sleep(TIDY_MS);
    const cpuMs = (cpuMicroseconds(patchbay.pid) - before) / 1000 / (rounds * executions);
    return [
      name,
      target,
      ...[median(figures), Math.min(...figures), cpuMs].map((figure) => figure.toFixed(2)),
    ];
  }
  async function chats(): Promise<number> {
    const times: number[] = [];
    for (let turn = 0; turn < CHATS; turn++) times.push(await timed(() => chat(agent)));
    return median(times) - MODEL_MS;
  }
  const idealMs = (TASKS / CONCURRENCY) * MODEL_MS;
  return {
    rows: [
      ["", "Target", "Median", "Best round", "CPU ms an execution"],
      await row(
        "Fan-out: times the ideal",
        "1.25",
        TASKS,
        async () => (await timed(() => fanOut(agent))) / idealMs,
      ),
      await row(
        "Loop: ms added to a run",
        "25",
        LOOP_RUNS,
        async () => (await loop(agent)) / LOOP_RUNS - MODEL_MS,
      ),
      await row("Chat: ms added to a turn", "25", CHATS, chats),
    ],
    note: `The model takes ${MODEL_MS} ms. A fan-out is ${TASKS} tasks, ${CONCURRENCY} at a time.`,
  };
}

export async function relayBesideAgents({ connections, warmup, rounds, seconds }: Options): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const { patchbay, agents } = await startAgents(stack, CROWD, CROWD_MODEL_MS);
  const calls = await openCalls(patchbay, SMALL, connections);
  const span = rounds * seconds;
  await drive(calls, warmup);
  const alone = await drive(calls, span);

  let finished = false;
  const crowd = Promise.all(
    agents.map(async (agent, index) => {
      await sleep((index * CROWD_MODEL_MS) / CROWD);
      while (!finished) await chat(agent, true);
    }),
  );
  const pause = (ms: number) => Promise.race([crowd, sleep(ms)]);
  // By then each has made its objects and finished a task.
  await pause(2 * CROWD_MODEL_MS);
  const before = cpuMicroseconds(patchbay.pid);
  await pause(span * 1000);
  const share = (cpuMicroseconds(patchbay.pid) - before) / 1e6 / span;
  const beside = await drive(calls, span);
  finished = true;
  await crowd;

  const row = (name: string, latencies: number[]) => [
    name,
    (latencies.length / span).toFixed(0),
    ...[0.5, 0.99].map((fraction) => percentile(latencies, fraction).toFixed(1)),
  ];
  const lost = 1 - beside.length / alone.length;
  return {
    rows: [
      ["Relayed calls", "A second", "p50 ms", "p99 ms"],
      row("Alone", alone),
      row(`Beside ${CROWD} agents`, beside),
    ],
    note: `By themselves the agents use ${(share * 100).toFixed(0)}% of a core. Beside them, relayed calls are ${(lost * 100).toFixed(0)}% fewer.`,
  };
}
