import { and, eq, type SQL } from "drizzle-orm";
import { agents } from "../../schema/agents.ts";
import { type Deployed, systemMembers, systems } from "../../schema/systems.ts";
import { type Agent, living } from "../agents/agent.ts";
import type { Run } from "../executions/run.ts";
import { prepared, run } from "../storage/prepared.ts";
import type { Store } from "../storage/store.ts";

export type System = typeof systems.$inferSelect;

export interface Member {
  system: System;
  shortName: string;
  agent: Agent;
  deployed: Deployed;
}

/** The members whose agents live, by system and short name. */
export async function membersWhere(store: Store, where: SQL | undefined): Promise<Member[]> {
  const rows = await store
    .select(systemMembers, living(where))
    .innerJoin(systems, eq(systems.id, systemMembers.systemId))
    .innerJoin(agents, eq(agents.id, systemMembers.agentId))
    .orderBy(systems.name, systemMembers.shortName);
  return rows.map(({ systems: system, agents: agent, system_members: { shortName, deployed } }) => ({
    system,
    shortName,
    agent,
    deployed,
  }));
}

export const membersOf = (store: Store, systemName: string, where?: SQL): Promise<Member[]> =>
  membersWhere(store, and(eq(systems.name, systemName), where));

const readingPrompt = prepared(({ id }: Agent, { store }) =>
  store
    .pick({ prompt: systems.prompt }, systemMembers, eq(systemMembers.agentId, id))
    .innerJoin(systems, eq(systems.id, systemMembers.systemId)),
);

/** Gives a member its system's prompt. */
export async function briefSystem({
  context,
  agent,
}: Pick<Run, "context" | "agent">): Promise<string | undefined> {
  const [system] = await run(context.platform, readingPrompt(agent));
  return system?.prompt ?? undefined;
}
