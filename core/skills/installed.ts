import { and, eq, type SQL } from "drizzle-orm";
import { agentSkills } from "../../schema/skills.ts";
import type { Store } from "../storage/store.ts";

export type InstalledSkill = typeof agentSkills.$inferSelect;

export interface InvocableSkill {
  name: string;
  description: string;
  argument_hint: string | null;
  automation: string | null;
}

export const installedOn = (agentId: string, where?: SQL): SQL | undefined =>
  and(eq(agentSkills.agentId, agentId), where);

export const skillsOf = (store: Store, agentId: string): Promise<InstalledSkill[]> =>
  store.select(agentSkills, installedOn(agentId)).orderBy(agentSkills.name);

/** The skills that a person may ask the agent to run, with a message that starts `/<name>`. */
export async function invocableSkills(store: Store, agentId: string): Promise<InvocableSkill[]> {
  return (await skillsOf(store, agentId))
    .filter(({ traits }) => traits.user_invocable)
    .map(({ name, traits: { description, argument_hint, automation } }) => ({
      name,
      description,
      argument_hint,
      automation,
    }));
}
