import { and, eq } from "drizzle-orm";
import { agents } from "../../schema/agents.ts";
import { executions } from "../../schema/executions.ts";
import { runners } from "../../schema/runners.ts";
import type { Execution } from "../executions/run.ts";
import type { Platform } from "../platform.ts";
import { askRunner } from "../runners/link.ts";
import type { Runner } from "../runners/runner.ts";
import { among } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";

/** Ends an execution's processes. A runner that does not hear of it ends them when nobody follows them any more. */
export async function stopRun(platform: Platform, runner: Pick<Runner, "id" | "name">, execution: string) {
  await askRunner(platform, runner, "agents.stop", { execution }).catch(() => {});
}

/** A follower, for an execution that was cut short while a restart had left nobody attending to it. */
export async function stopAbandoned(platform: Platform, execution: Execution): Promise<void> {
  const { id, workspaceId, agentId, errorCode, startedAt } = execution;
  if (startedAt === null || (errorCode !== "cancelled" && errorCode !== "timeout")) return;
  const store = workspaceStore(platform, workspaceId);
  const { runtime } =
    (await store.pick({ runtime: agents.runtime }, agents, eq(agents.id, agentId)).get()) ?? {};
  const runner =
    runtime?.type === "runner" && (await store.select(runners, eq(runners.name, runtime.runner)).get());
  if (runner) await stopRun(platform, runner, id);
}

/** A greeter, for executions that ended while their runner was away. */
export async function stopLeftovers(platform: Platform, runner: Runner): Promise<void> {
  if (!runner.offer?.abilities.agents) return;
  const { id, status } = executions;
  const running = await askRunner(platform, runner, "agents.list", {});
  const store = workspaceStore(platform, runner.workspaceId);
  const wanted = await store.pick({ id }, executions, and(among(id, running), eq(status, "running")));
  const leftovers = running.filter((execution) => !wanted.some((row) => row.id === execution));
  await Promise.all(leftovers.map((execution) => stopRun(platform, runner, execution)));
}
