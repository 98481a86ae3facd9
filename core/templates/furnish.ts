import { eq } from "drizzle-orm";
import { agentTemplates } from "../../schema/templates.ts";
import type { Agent } from "../agents/agent.ts";
import type { Context } from "../calls/context.ts";
import { storeSkills } from "../skills/bundle.ts";
import { changeSkills } from "../skills/deliver.ts";
import { skillsOf } from "../skills/installed.ts";
import { among } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";
import type { Template } from "./template.ts";

export function templateOf(
  store: Store,
  agentId: string,
): Promise<typeof agentTemplates.$inferSelect | undefined> {
  return store.select(agentTemplates, eq(agentTemplates.agentId, agentId)).get();
}

/** The template that each of these agents was made from, by the agent's id. */
export async function templatesOf(store: Store, agentIds: string[]): Promise<Map<string, string>> {
  const origins = await store.select(agentTemplates, among(agentTemplates.agentId, agentIds));
  return new Map(origins.map(({ agentId, template }) => [agentId, template]));
}

/** Gives an agent a template's skills and records where it came from. Doing it again changes nothing. */
export async function furnish(
  context: Context,
  agent: Pick<Agent, "id" | "name">,
  template: Template,
): Promise<void> {
  const { store } = context;
  const own = (await skillsOf(store, agent.id)).filter(({ own }) => own);
  const bundles = (await storeSkills(context, template.skills, own)).filter(
    (bundle) => !own.some(({ name, version }) => name === bundle.name && version === bundle.version),
  );
  await changeSkills(context, agent, { bundles, own: true });
  const origin = { template: template.id, credential: template.credential, card: template.card };
  await store
    .insert(agentTemplates, { agentId: agent.id, ...origin })
    .onConflictDoUpdate({ target: agentTemplates.agentId, set: origin });
}
