// What the way through Patchbay and a runner adds to a call of a stdio server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Connection, connectHttp, type Reply } from "./clients.ts";
import type { Options, Table } from "./compare.ts";
import { setStage } from "./contenders/contender.ts";
import { asAdmin, startPatchbay } from "./contenders/patchbay.ts";
import { type Call, drive, eventually, percentile } from "./load.ts";
import { SMALL } from "./scenarios.ts";
import { cpuMicroseconds, type Stack, temporaryFolder } from "./system.ts";

const SERVER = join(import.meta.dirname, "../test/e2e/support/stdio-server.ts");
const CROWD = 100;

let sent = 0;

function startNode(
  stack: Stack,
  args: string[],
  options: { cwd?: string; env?: Record<string, string> } = {},
) {
  const child = spawn(process.execPath, args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(child, "exit");
  stack.defer(async () => void (child.kill() && (await exited)));
  return child;
}

function connectStdio(stack: Stack): Connection {
  const { stdin, stdout } = startNode(stack, [SERVER]);
  let answer: (reply: Reply) => void;
  createInterface(stdout).on("line", (line) => line.startsWith("{") && answer(JSON.parse(line)));
  return (method, params) =>
    new Promise((resolve) => {
      answer = resolve;
      stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: sent, method, params })}\n`);
    });
}

const echoOn =
  (request: Connection, name: string): Call =>
  async () => {
    const text = `call-${++sent}`;
    const reply = await request("tools/call", { name, arguments: { text } });
    if (reply.result?.content?.[0]?.text !== text) throw new Error(`Wrong reply: ${JSON.stringify(reply)}`);
  };

export async function stdioThroughRunner({ warmup, rounds, seconds }: Options): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const { url, pid } = await startPatchbay(await setStage(stack, SMALL));
  const cwd = await temporaryFolder(stack);
  await writeFile(
    join(cwd, "runner.yaml"),
    JSON.stringify({ servers: { local: { command: process.execPath, args: [SERVER] } } }),
  );
  const { token } = await asAdmin<{ token: string }>(`${url}/api/runners`, { name: "bench" });
  const command = [join(import.meta.dirname, "../cli/main.ts"), "runner", "--url", url];
  const runner = startNode(stack, command, { cwd, env: { PATCHBAY_RUNNER_TOKEN: token } });
  await once(runner.stdout, "data");
  await eventually(() => asAdmin(`${url}/api/servers/local/sync`, {}));
  const { api_key } = await asAdmin<{ api_key: string }>(`${url}/api/mcp/keys`, {
    name: "local",
    grants: ["local"],
  });
  const connect = async () =>
    echoOn(await connectHttp(stack, `${url}/mcp`, SMALL.client, () => api_key), "local__echo");
  const crowd = await Promise.all(Array.from({ length: CROWD }, connect));

  const lanes = [
    { name: "Direct, one at a time", calls: [echoOn(connectStdio(stack), "echo")] },
    { name: "Through the runner, one at a time", calls: crowd.slice(0, 1) },
    { name: `Through the runner, ${CROWD} at a time`, calls: crowd },
  ].map((lane) => ({ ...lane, latencies: [] as number[], cpu: 0 }));
  const spent = () => cpuMicroseconds(pid) + cpuMicroseconds(runner.pid as number);
  await drive(crowd, warmup);
  for (let round = 0; round < rounds; round++) {
    for (const lane of lanes) {
      const before = spent();
      lane.latencies = lane.latencies.concat(await drive(lane.calls, seconds));
      lane.cpu += spent() - before;
    }
  }
  const [direct = 0, through = 0] = lanes.map(({ latencies }) => percentile(latencies, 0.5));
  return {
    rows: [
      ["", "Calls a second", "p50 ms", "p99 ms", "CPU ms a call, workerd and runner"],
      ...lanes.map(({ name, latencies, cpu }) => [
        name,
        (latencies.length / (rounds * seconds)).toFixed(0),
        ...[percentile(latencies, 0.5), percentile(latencies, 0.99), cpu / 1000 / latencies.length].map(
          (figure) => figure.toFixed(2),
        ),
      ]),
    ],
    note: `At the median, Patchbay and the runner add ${(through - direct).toFixed(2)} ms. The target is 2 ms. Every reply was checked.`,
  };
}
