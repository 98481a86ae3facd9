import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { type Actor, ok } from "../../support/clients/actor.ts";
import { temporaryFolder } from "./cleanup.ts";
import { ROOT, run } from "./command.ts";

interface Options {
  name?: string;
  /** The runner's own environment. */
  env?: Record<string, string>;
}

/** Adds a runner to the admin's workspace and starts the real command with this config. It ends with the test. */
export async function startRunner(url: string, admin: Actor, config = {}, options: Options = {}) {
  const { name = "workshop", env } = options;
  const { token } = await ok(admin.post("/api/runners", { name }));
  const base = temporaryFolder();
  const describe = () => ok(admin.get(`/api/runners/${name}`));

  /** Starts a process with the same token and folder, and waits until Patchbay knows its offer. */
  async function start(settings = config) {
    const before = (await describe()).connected_at;
    writeFileSync(join(base, "runner.yaml"), JSON.stringify({ folder: "work", ...settings }));
    const started = run(process.execPath, [join(ROOT, "cli/main.ts"), "runner", "--url", url], {
      cwd: base,
      env: { PATCHBAY_RUNNER_TOKEN: token, ...env },
    });
    await started.printed(/Connected to/);
    await vi.waitFor(async () => expect((await describe()).connected_at).not.toBe(before), 30_000);
    return started;
  }

  return { ...(await start()), name, token, base, folder: join(base, "work"), describe, start };
}

/** A server for a config file. */
export const STDIO_SERVER = {
  command: process.execPath,
  args: [join(import.meta.dirname, "stdio-server.ts")],
};

/** An orphan that has ended stays listed where nothing reaps it, as in many containers. */
export const isAlive = (pid: number) =>
  /^[^Z]/.test(`${spawnSync("ps", ["-o", "stat=", "-p", `${pid}`]).stdout}`.trim());
