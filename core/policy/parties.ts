import { eq, inArray, or } from "drizzle-orm";
import QuickLRU from "quick-lru";
import { groupMembers, groups, users } from "../../schema/access.ts";
import { agents } from "../../schema/agents.ts";
import { displayName } from "../access/person.ts";
import { addressInId } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import type { Policy } from "./in-force.ts";

export interface Named {
  id: string;
  name: string;
}

/** Someone who has a hand in a call: whoever makes it, or whoever asked for the run that does. */
export interface Party {
  user: Named;
  groups: string[];
  key: Named | null;
  agent?: Named | undefined;
}

type Standing = Omit<Party, "key">;

const standingsByPolicy = new WeakMap<Policy, QuickLRU<string, Standing>>();

/** `id` is that of a person, or of an agent, whose person is its owner. A keyless sign-in has an address for one. */
async function readStanding({ platform, store }: Context, id: string): Promise<Standing> {
  const owner = store.pick({ id: agents.ownerId }, agents, eq(agents.id, id));
  const address = addressInId(id) ?? id;
  const isPerson = or(eq(users.id, id), inArray(users.id, owner), eq(users.email, address));
  const isMember = inArray(groupMembers.userId, store.pick({ id: users.id }, users, isPerson));
  const joined = store.pick({ id: groupMembers.groupId }, groupMembers, isMember);
  const [[agent], [user], memberships] = await batch(everyWorkspace(platform), [
    store.pick({ id: agents.id, name: agents.name }, agents, eq(agents.id, id)),
    store.select(users, isPerson),
    store.pick({ name: groups.name }, groups, inArray(groups.id, joined)).orderBy(groups.name),
  ]);
  return {
    user: user ? { id: user.id, name: displayName(user) } : { id, name: address },
    groups: memberships.map(({ name }) => name),
    agent,
  };
}

/** Names and memberships move the access version, so they keep as long as the policy. */
async function standingOf(context: Context, policy: Policy, id: string): Promise<Standing> {
  const kept = standingsByPolicy.get(policy) ?? new QuickLRU<string, Standing>({ maxSize: 1000 });
  standingsByPolicy.set(policy, kept);
  const standing = kept.get(id) ?? (await readStanding(context, id));
  kept.set(id, standing);
  return standing;
}

/** Who makes a call, and who asked for its run, from the first of them on. */
export async function partiesTo(
  context: Context,
  policy: Policy,
): Promise<{ actor: Party; askers: Party[] }> {
  const { user, key, agent, run } = context.caller;
  const { groups } = await standingOf(context, policy, user.id);
  const askers: Party[] = [];
  for (const { id, key } of run?.askers ?? [])
    askers.push({ ...(await standingOf(context, policy, id)), key });
  return { actor: { user, groups, key, agent }, askers };
}
