// The key that a runner holds for an agent. It is good for one thing: to be traded for the keys of that agent's runs.
import { and, eq, type SQL, sql } from "drizzle-orm";
import pLimit from "p-limit";
import { agentKeys, agents } from "../../schema/agents.ts";
import { executions } from "../../schema/executions.ts";
import { type Agent, living } from "../agents/agent.ts";
import { keyOf, newKeyRow } from "../agents/key-operations.ts";
import type { AgentKey } from "../agents/keys.ts";
import { onRunner } from "../agents/on-runner.ts";
import { runKeyOf } from "../executions/run-key.ts";
import { Failure } from "../failure.ts";
import { digest, newToken } from "../ids.ts";
import type { Platform } from "../platform.ts";
import { askRunner } from "../runners/link.ts";
import type { Runner } from "../runners/runner.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";
import { runnerOf, type Workspace } from "./placement.ts";

const PREFIX = "patchbay_held_";
const REPAIRS_AT_ONCE = 4;

const placedOn = ({ name }: Runner, where: SQL): SQL | undefined => living(and(onRunner(name), where));

export function heldKeyOf({ store }: Workspace, agent: Agent): Promise<AgentKey | undefined> {
  return store.select(agentKeys, keyOf(agent, "runner")).get();
}

/** Gives a runner a key for one of its agents, in place of the one before. */
export async function issueKey(platform: Platform, runner: Runner, id: string): Promise<string> {
  const store = workspaceStore(platform, runner.workspaceId);
  const token = newToken(PREFIX);
  const elsewhere = new Failure("not_found", `The runner "${runner.name}" has no such agent.`);
  await batch(
    everyWorkspace(platform),
    [
      store.delete(agentKeys, keyOf({ id }, "runner")),
      store.insert(agentKeys, newKeyRow({ id }, "runner", PREFIX, token)),
    ],
    [store.has(agents, placedOn(runner, eq(agents.id, id)), elsewhere)],
  );
  return token;
}

export async function tradeKey(platform: Platform, token: string, executionId: string): Promise<string> {
  const database = everyWorkspace(platform);
  const isThisKey = and(eq(agentKeys.digest, digest(token)), eq(agentKeys.kind, "runner"));
  const isRunning = and(eq(executions.id, executionId), eq(executions.status, "running"));
  const ofRun = sql`${agentKeys.agentId} in (select ${executions.agentId} from ${executions} where ${isRunning})`;
  const [[known], [traded]] = await batch(database, [
    database.select({ id: agentKeys.id }).from(agentKeys).where(isThisKey),
    database
      .update(agentKeys)
      .set({ lastUsedAt: Date.now(), trades: sql`${agentKeys.trades} + 1` })
      .where(and(isThisKey, ofRun))
      .returning({ id: agentKeys.id }),
  ]);
  if (!known) throw new Failure("unauthenticated", "This is not the key that a runner holds for an agent.");
  if (!traded) throw new Failure("not_found", "This key's agent has no such execution under way.");
  return runKeyOf(platform, executionId);
}

async function repair(workspace: Workspace, runner: Runner, agent: Agent): Promise<void> {
  const { platform } = workspace;
  const { held } = await askRunner(platform, runner, "agents.holdings", { agent: agent.id });
  if (held !== (await heldKeyOf(workspace, agent))?.digest)
    await askRunner(platform, runner, "agents.renew_key", { agent: agent.id });
}

/** For an agent that is being started. A runner that is away has it done when it returns. */
export async function repairKey(workspace: Workspace, agent: Agent): Promise<void> {
  await runnerOf(workspace, agent)
    .then((runner) => runner && repair(workspace, runner, agent))
    .catch(() => {});
}

/** For a runner that has connected, and may have restarted. */
export async function repairKeys(platform: Platform, runner: Runner): Promise<void> {
  if (!runner.offer?.abilities.agents) return;
  const store = workspaceStore(platform, runner.workspaceId);
  const placed = await store.select(agents, placedOn(runner, eq(agents.status, "running")));
  await pLimit(REPAIRS_AT_ONCE).map(placed, (agent) => repair({ platform, store }, runner, agent));
}
