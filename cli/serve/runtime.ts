import { AsyncLocalStorage } from "node:async_hooks";
import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { convertV4MiniflareOptions, Log, LogLevel, Miniflare, type V4WorkerdStructuredLog } from "miniflare";
import type { Bundle } from "../bundle.ts";
import { HOST } from "./worker.ts";

/** How long work behind a reply, such as telling a server of a cancellation, gets to finish at a stop. */
const BEHIND_MS = 500;
/** How much longer requests that are still open get. */
const DRAIN_MS = 5000;

export interface RuntimeOptions {
  /** The first one takes cron runs. */
  workers: [Bundle, ...Bundle[]];
  data: string;
  log(entry: V4WorkerdStructuredLog): void;
  /** Opens workerd's inspector on a free loopback port. */
  inspect?: boolean;
}

export interface Runtime {
  /** The origins of the Workers that listen, in their order. */
  urls: string[];
  /** workerd's process id. */
  pid(): number | undefined;
  inspector(): Promise<URL>;
  /** Runs the `scheduled` handler to its end, and throws if it failed. */
  fireCron(cron: string): Promise<void>;
  /** Refuses new connections, lets the work in hand finish, and ends workerd. */
  stop(): Promise<void>;
  /** Ends workerd at once. */
  kill(): Promise<void>;
}

// Miniflare does not hand out its workerd, and only ever ends it with SIGKILL, so we watch it being spawned.
const spawnedHere = new AsyncLocalStorage<ChildProcess[]>();
subscribe("child_process", (event) =>
  spawnedHere.getStore()?.push((event as { process: ChildProcess }).process),
);

/**
 * On SIGTERM workerd stops listening and exits as its last request ends, without waiting for `waitUntil`.
 * A request that we leave half-sent keeps it alive for that work. Once finished, it lasts until every call
 * has ended and is in the audit.
 */
async function drain(workerd: ChildProcess, url: string): Promise<void> {
  const exited = once(workerd, "exit");
  const hold = connect(Number(new URL(url).port), HOST).on("error", () => {});
  hold.write(`GET /health/recorded HTTP/1.1\r\nHost: ${HOST}\r\n`);
  // workerd accepts connections in order, so an answer on a later one shows that it has ours.
  await fetch(url, { method: "HEAD", signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => {});
  workerd.kill("SIGTERM");
  await sleep(BEHIND_MS);
  hold.write("Connection: close\r\n\r\n");
  hold.resume();
  await Promise.race([exited, sleep(DRAIN_MS, undefined, { ref: false })]);
}

export async function startRuntime({ workers, data, log, inspect }: RuntimeOptions): Promise<Runtime> {
  const options = convertV4MiniflareOptions({
    workers,
    host: HOST,
    cf: false,
    inspectorPort: inspect ? 0 : undefined,
    resourcePersistencePath: data,
    log: new Log(LogLevel.WARN),
    handleStructuredLogs: log,
  });
  const spawned: ChildProcess[] = [];
  const miniflare = spawnedHere.run(spawned, () => new Miniflare(options));
  // Disposing of a runtime that failed to start throws the reason.
  await miniflare.ready.catch(() => miniflare.dispose());
  const sockets = workers.filter((worker) => worker.unsafeDirectSockets?.length);
  const urls = await Promise.all(
    sockets.map(async ({ name }) => (await miniflare.unsafeGetDirectURL(name)).origin),
  );
  let disposed: Promise<void> | undefined;
  const kill = () => (disposed ??= miniflare.dispose());

  return {
    urls,
    kill,
    pid: () => spawned.at(-1)?.pid,
    inspector: () => miniflare.getInspectorURL(),
    async fireCron(cron) {
      const worker = await miniflare.getWorker(workers[0].name);
      const { outcome } = await worker.scheduled({ cron });
      if (outcome !== "ok") throw new Error(`the scheduled handler ended with "${outcome}"`);
    },
    async stop() {
      const workerd = spawned.at(-1);
      // Any later, and Miniflare would take the exit for a crash and start workerd again.
      workerd?.once("exit", kill);
      if (workerd && urls[0]) await drain(workerd, urls[0]);
      await kill();
    },
  };
}
