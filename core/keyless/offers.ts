import { and, eq, or, sql } from "drizzle-orm";
import { users, workspaces } from "../../schema/access.ts";
import { agents } from "../../schema/agents.ts";
import { connectorCaller, living } from "../agents/agent.ts";
import { openTo, sharedWith } from "../agents/reach.ts";
import { type Caller, idOfAddress } from "../calls/caller.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";

const MAX_OFFERS = 1000;

/** An agent that an address may use. */
export interface Offer {
  id: string;
  name: string;
  workspace: Caller["workspace"];
}

/** The agents with their connector on that an address owns, administers or has been shared, in any workspace. */
export function offersTo(platform: Platform, email: string): Promise<Offer[]> {
  return everyWorkspace(platform)
    .select({ id: agents.id, name: agents.name, workspace: { id: workspaces.id, name: workspaces.name } })
    .from(agents)
    .innerJoin(workspaces, eq(workspaces.id, agents.workspaceId))
    .where(living(and(eq(agents.connector, true), openTo(email))))
    .orderBy(agents.name, workspaces.name)
    .limit(MAX_OFFERS);
}

const qualified = ({ workspace, name }: Offer): string => `${workspace.name}/${name}`;

/** What to call each. Namesakes in different workspaces are told apart as `<workspace>/<agent>`. */
export function labelsOf(offers: Offer[]): string[] {
  const namesakes = Map.groupBy(offers, ({ name }) => name);
  return offers.map((offer) => (namesakes.get(offer.name)?.length === 1 ? offer.name : qualified(offer)));
}

/** The agent that a call means. One that is not shared, one that is switched off and one that is not there fail alike. */
export function choose(offers: Offer[], wanted: string | undefined): Offer | Failure {
  const [first, second] = offers.filter(
    (offer) => !wanted || wanted === offer.name || wanted === qualified(offer),
  );
  if (first && !second) return first;
  const details = { available_agents: labelsOf(offers) };
  const available = `Available: ${details.available_agents.join(", ") || "none"}.`;
  if (first)
    return new Failure("agent_required", `Say which agent you mean in "agent". ${available}`).with(details);
  if (wanted)
    return new Failure(
      "agent_not_available",
      `The agent '${wanted.slice(0, 200)}' is not available to you. ${available}`,
    ).with(details);
  return new Failure(
    "no_agents_available",
    "No agent is available to your address. Ask an agent's owner to share it with you and turn its connector on.",
  );
}

/** A keyless caller is their address and no more, even if a member has the same one. */
export function guest(email: string, workspace: Caller["workspace"], agentId: string | null = null): Caller {
  const id = idOfAddress(email);
  return connectorCaller(id, { workspace, user: { id, name: email } }, agentId);
}

/** Who an address is in each workspace that lists it, as a member or on an agent's share list. */
export async function knownTo(platform: Platform, email: string): Promise<Caller[]> {
  const listing = or(
    sql`${workspaces.id} in (select ${users.workspaceId} from ${users} where ${users.email} = ${email})`,
    sql`${workspaces.id} in (select ${agents.workspaceId} from ${agents} where ${living(sharedWith(email))})`,
  );
  const { id, name } = workspaces;
  const found = await everyWorkspace(platform)
    .select({ id, name })
    .from(workspaces)
    .where(listing)
    .limit(MAX_OFFERS);
  return found.map((workspace) => guest(email, workspace));
}
