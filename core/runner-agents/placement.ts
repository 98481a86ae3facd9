import type { RunnerRuntime } from "../../schema/agents.ts";
import type { Agent } from "../agents/agent.ts";
import type { Context } from "../calls/context.ts";
import { askRunner } from "../runners/link.ts";
import { type Runner, runnerNamed } from "../runners/runner.ts";

export type Workspace = Pick<Context, "platform" | "store">;

/** The runner that an agent is on, if it is on one. */
export async function runnerOf(workspace: Workspace, { runtime }: Agent): Promise<Runner | undefined> {
  return runtime?.type === "runner" ? runnerNamed(workspace, runtime.runner) : undefined;
}

/** Throws unless the runner is connected and offers the command. */
export async function probeRunner(workspace: Workspace, { runner, command }: RunnerRuntime): Promise<void> {
  await askRunner(workspace.platform, await runnerNamed(workspace, runner), "agents.check", { command });
}
