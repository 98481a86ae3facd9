import { eq } from "drizzle-orm";
import { agentKeys, agents } from "../../schema/agents.ts";
import { executions } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import { type AdminEvent, type Author, commit } from "../calls/commit.ts";
import { cancellation, interrupt } from "../executions/control.ts";
import type { Store } from "../storage/store.ts";

type Halting = ReturnType<typeof stopping> | ReturnType<typeof deleting>;

const cancelling = (store: Store, { id }: Agent, reason: string) =>
  cancellation(store, eq(executions.agentId, id), reason);

export function stopping(store: Store, agent: Agent) {
  return [
    cancelling(store, agent, "The agent was stopped."),
    store.update(agents, eq(agents.id, agent.id), { status: "stopped" }),
  ] as const;
}

/** Everything else of the agent's stays until it is purged, so that it can be recovered. */
export function deleting(store: Store, agent: Agent) {
  return [
    cancelling(store, agent, "The agent was deleted."),
    store.update(agents, eq(agents.id, agent.id), { status: "stopped", deletedAt: Date.now() }),
    store.delete(agentKeys, eq(agentKeys.agentId, agent.id)),
  ] as const;
}

/** Returns how many executions were cancelled, once neither they nor the agent's key can make another call. */
export async function halt(author: Author, writes: Halting, event: AdminEvent): Promise<number> {
  const [cancelled] = await commit(author, { writes, outdates: "both", revokes: true, event });
  await interrupt(author.platform, cancelled);
  return cancelled.length;
}
