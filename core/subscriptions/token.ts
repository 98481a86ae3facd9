import { eq, sql } from "drizzle-orm";
import { claudeSubscriptions, subscribedAgents } from "../../schema/subscriptions.ts";
import type { Context } from "../calls/context.ts";
import type { Store } from "../storage/store.ts";
import { unseal } from "../vault/seal.ts";

export type Subscription = typeof claudeSubscriptions.$inferSelect;

/** By name, which never changes, so that registering one again is a single upsert. */
export const subjectOf = (workspaceId: string, name: string): string => `subscription ${workspaceId} ${name}`;

export function subscriptionOf(store: Store, agentId: string): Promise<Subscription | undefined> {
  const assigned = store.pick(
    { id: subscribedAgents.subscriptionId },
    subscribedAgents,
    eq(subscribedAgents.agentId, agentId),
  );
  return store.select(claudeSubscriptions, sql`${claudeSubscriptions.id} in ${assigned}`).get();
}

/** The token of the agent's subscription, if it has one. It is for Claude Code's CLAUDE_CODE_OAUTH_TOKEN alone. */
export async function subscriptionToken(
  { platform, store }: Pick<Context, "platform" | "store">,
  agentId: string,
): Promise<string | undefined> {
  const found = await subscriptionOf(store, agentId);
  return found && unseal<string>(platform.settings, subjectOf(found.workspaceId, found.name), found.sealed);
}
