import { setTimeout as sleep } from "node:timers/promises";
import type { Options, Table } from "./compare.ts";
import { setStage } from "./contenders/contender.ts";
import { asAdmin, startPatchbay } from "./contenders/patchbay.ts";
import { drive, openCalls, percentile } from "./load.ts";
import { SMALL } from "./scenarios.ts";
import { forkServer } from "./system.ts";

/** What the flood's callers are to do. */
export interface Calling {
  url: string;
  key: string;
  flood: string;
  callers: number;
  seconds: number;
}

const CALLERS = 8;
const RESULT = '{"jsonrpc":"2.0","result":';
const result = (start: string, piece: string) => ({ type: "application/json", start: RESULT + start, piece });
const events = (piece: string) => ({ type: "text/event-stream", start: "", piece });

/** Each begins with `start`, and then repeats `piece`. */
export const FLOODS: Record<string, { type: string; start: string; piece: string }> = {
  "One text": result('{"content":[{"type":"text","text":"', "More. "),
  "Tiny values": result('{"structuredContent":{"rows":[', '["a",0],'),
  Notifications: events(
    'data: {"jsonrpc":"2.0","method":"notifications/message","params":{"data":"More"}}\n\n',
  ),
  "Empty lines": events("\n"),
};

export async function relayBesideFloods({ warmup, rounds, seconds }: Options): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const patchbay = await startPatchbay(await setStage(stack, SMALL));
  const flooder = await forkServer(stack, "processes/flood.ts", []);
  await asAdmin(`${patchbay.url}/api/servers`, { name: "flood", url: `${flooder.url}/mcp` });
  const { api_key: key } = await asAdmin<{ api_key: string }>(`${patchbay.url}/api/mcp/keys`, {
    name: "flood",
    grants: ["flood"],
  });
  const calls = await openCalls(patchbay, SMALL, 4);
  const span = rounds * seconds;
  const row = (name: string, latencies: number[], bytes: number) => [
    name,
    (bytes / span / 1e6).toFixed(0),
    (latencies.length / span).toFixed(0),
    ...[0.5, 0.99, 1].map((fraction) => percentile(latencies, fraction).toFixed(1)),
  ];

  await drive(calls, warmup);
  const rows = [["Flood", "Its MB a second", "Other calls a second", "p50 ms", "p99 ms", "Slowest ms"]];
  rows.push(row("None", await drive(calls, span), 0));
  for (const flood of Object.keys(FLOODS)) {
    const calling: Calling = { url: `${patchbay.url}/mcp`, key, flood, callers: CALLERS, seconds: span };
    const pouring = fetch(flooder.url, { method: "POST", body: JSON.stringify(calling) });
    rows.push(row(flood, await drive(calls, span), Number(await (await pouring).text())));
    // A call ends once its next keep-alive finds the client gone.
    await sleep(5000);
  }
  return {
    rows,
    note: `${CALLERS} callers drew the flood, and ${calls.length} made small calls to another server.`,
  };
}
