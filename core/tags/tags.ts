import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { agentTags } from "../../schema/tags.ts";
import type { Agent } from "../agents/agent.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { Failure, invalidField } from "../failure.ts";
import { among } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";

export const MAX_TAGS = 100;

export const tagName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9-]{1,50}$/, "Use 1 to 50 letters, digits or hyphens");

/** These tags say where an agent stands in the organisation, which is not for agents to decide. */
export const isOrganisational = (tag: string): boolean => /^(dept|reports-to)-/.test(tag);

export async function tagsOf(store: Store, agentId: string): Promise<string[]> {
  const rows = await store.select(agentTags, eq(agentTags.agentId, agentId)).orderBy(agentTags.tag);
  return rows.map(({ tag }) => tag);
}

/** Gives the agent `wanted`, takes away the other tags that `drops` picks, and returns what it then has. */
export async function retag(
  context: Context,
  agent: Pick<Agent, "id" | "name">,
  wanted: string[],
  drops: (tag: string) => boolean = () => false,
): Promise<string[]> {
  const { store, caller } = context;
  const before = await tagsOf(store, agent.id);
  const added = [...new Set(wanted)].filter((tag) => !before.includes(tag));
  const removed = before.filter((tag) => !wanted.includes(tag) && drops(tag));
  const changed = [...added, ...removed];
  if (changed.length === 0) return before;
  const guarded = caller.agent && changed.find(isOrganisational);
  if (guarded) throw new Failure("access_denied", `Only a person may add or remove the tag '${guarded}'`);

  const ofAgent = eq(agentTags.agentId, agent.id);
  const touched = among(agentTags.tag, changed);
  const fits = {
    holds: sql`(select count(*) from ${agentTags} where ${ofAgent} and not ${touched}) <= ${MAX_TAGS - added.length}`,
    failure: invalidField("tags", `An agent is limited to ${MAX_TAGS} tags`),
  };
  await commit(context, {
    guards: [fits],
    writes: [
      store.delete(agentTags, and(ofAgent, touched)),
      ...added.map((tag) => store.insert(agentTags, { agentId: agent.id, tag })),
    ],
    event: { action: "agent.tagged", target: agent.name, details: { added, removed } },
  });
  return tagsOf(store, agent.id);
}
