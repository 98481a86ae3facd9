// The process behind `patchbay serve`. It owns the data folder and workerd until its standard input closes.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { Cron } from "croner";
import { MiniflareCoreError, type V4WorkerdStructuredLog } from "miniflare";
import { loadBundle } from "../bundle.ts";
import { Failure, reportFailure } from "../failure.ts";
import { lock } from "../lock.ts";
import type { ServeOptions } from "./command.ts";
import { printLog } from "./log.ts";
import { type Runtime, startRuntime } from "./runtime.ts";
import { readSettings, withSecrets } from "./settings.ts";
import { localWorker } from "./worker.ts";

/** Long enough for a server that has just been told to stop. */
const LOCK_WAIT_MS = 2000;

/** A key that the user supplied is theirs to keep out of logs, so only a generated one is shown. */
function welcome(url: string, data: string, generatedKey: string | undefined): string {
  return `
Patchbay is running at ${url}
  Data       ${data}
  Admin key  ${generatedKey ?? "your PATCHBAY_ADMIN_KEY"}

Connect Claude Code:
  claude mcp add --transport http patchbay ${url}/mcp --header "Authorization: Bearer ${generatedKey ?? "$PATCHBAY_ADMIN_KEY"}"
`;
}

/** Only Cloudflare fires Cron Triggers. The first run is at once, to catch up on the time spent stopped. */
function startCron(runtime: Runtime, pattern: string): Cron {
  const options = {
    timezone: "UTC",
    protect: true,
    catch: (error: unknown) => job.isStopped() || console.error(`The cron run failed: ${error}`),
  };
  const job: Cron = new Cron(pattern, options, () => runtime.fireCron(pattern));
  void job.trigger();
  return job;
}

async function host({ port, data, logFormat }: ServeOptions): Promise<void> {
  const log = (entry: V4WorkerdStructuredLog) => printLog(logFormat, entry);
  const given = readSettings();
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const inUse = `Another Patchbay is using ${data}. Stop it, or choose another folder with --data.`;
  using _folder = lock(join(data, "lock"), LOCK_WAIT_MS, inUse);
  const settings = withSecrets(given, data);
  const bundle = await loadBundle();
  const runtime = await startRuntime({ workers: [localWorker(bundle, settings, port)], data, log }).catch(
    (error) => {
      if (!(error instanceof MiniflareCoreError)) throw error;
      const busy = error.code === "ERR_ADDRESS_IN_USE";
      throw new Failure(busy ? `Port ${port} is in use. Choose another with --port.` : error.message);
    },
  );

  const jobs = (bundle.cronTriggers ?? []).map((pattern) => startCron(runtime, pattern));
  console.log(
    welcome(`${runtime.urls[0]}`, data, given.PATCHBAY_ADMIN_KEY ? undefined : settings.PATCHBAY_ADMIN_KEY),
  );
  await finished(process.stdin.resume());
  for (const job of jobs) job.stop();
  await runtime.stop();
  console.log("Patchbay has stopped.");
}

await host(JSON.parse(`${process.argv[2]}`)).catch(reportFailure);
process.exit(0);
