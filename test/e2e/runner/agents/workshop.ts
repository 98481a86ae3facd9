import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { agentOn } from "../../../support/agents.ts";
import type { Patchbay } from "../../support/patchbay.ts";
import { startRunner } from "../../support/runner.ts";

/** `shell` reads its message as a script, which lets a test say what an agent does. */
export const COMMANDS = { shell: { command: "sh" }, echo: { command: "cat" } };

/** An agent on this runner, and the means to look in its working folder. */
export async function agentIn(
  patchbay: Patchbay,
  runner: { name: string; folder: string },
  command: string,
  { runtime = {}, ...fields }: Record<string, unknown> = {},
) {
  const settings = { type: "runner", runner: runner.name, command, ...(runtime as object) };
  const agent = await agentOn(patchbay.admin, settings, fields);
  const file = (name: string) => join(runner.folder, "agents", agent.id, "work", name);
  const text = (name: string) => (existsSync(file(name)) ? readFileSync(file(name), "utf8").trim() : "");
  /** Waits until the agent has written the file, and gives its text. */
  const wrote = (name: string) => vi.waitUntil(() => text(name), { timeout: 50_000 });
  return { ...agent, file, text, wrote };
}

/** A runner with these agent commands, and the means to put agents on it. */
export async function openWorkshop(
  patchbay: Patchbay,
  agents: object = COMMANDS,
  { url = patchbay.url, ...options }: { url?: string; name?: string; env?: Record<string, string> } = {},
) {
  const runner = await startRunner(url, patchbay.admin, { agents }, options);
  const newAgent = (command: string, fields = {}) => agentIn(patchbay, runner, command, fields);
  return { runner, newAgent };
}

/** Waits until the process has ended. One that nobody has reaped yet counts. */
export const gone = (pid: string) =>
  vi.waitUntil(
    () => !new RegExp(`^ *${pid} +[^Z ]`, "m").test(execFileSync("ps", ["-axo", "pid=,stat="]).toString()),
    { timeout: 30_000, interval: 200 },
  );
