// Who may do what to which agent. Operations name one of these rules as their `target`.
import { and, eq, inArray, or, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { users } from "../../schema/access.ts";
import { agentPermissions, agentShares, agents } from "../../schema/agents.ts";
import { type Caller, ranksAtLeast } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { Failure, invalidField } from "../failure.ts";
import type { Store } from "../storage/store.ts";
import { type Agent, living, named } from "./agent.ts";

type Naming = { agent_name?: string | undefined };

/** Where `agent_name` is optional, an agent means itself. */
type Rule = (context: Context, input: Naming) => Promise<Agent>;

/** A rule for the tools whose `name` is the agent's. In others it is a schedule's or a skill's. */
export const byName =
  (rule: Rule) =>
  (context: Context, { name }: { name: string }): Promise<Agent> =>
    rule(context, { agent_name: name });

const denied = (reason: string): Failure => new Failure("access_denied", reason);

/** The condition on `agents` for those that an agent has permission to call. */
export function permittedTo(agentId: string): SQL {
  return sql`${agents.id} in (select ${agentPermissions.targetId} from ${agentPermissions} where ${agentPermissions.agentId} = ${agentId})`;
}

export function sharedWith(email: string | SQL): SQL {
  return sql`${agents.id} in (select ${agentShares.agentId} from ${agentShares} where ${agentShares.email} = ${email})`;
}

/** The condition on `agents` for those that an address owns or administers. */
export function operatedBy(email: string | SQL): SQL | undefined {
  const people = sql`from ${users} where ${users.email} = ${email}`;
  const owned = sql`${agents.ownerId} in (select ${users.id} ${people})`;
  const administered = sql`${agents.workspaceId} in (select ${users.workspaceId} ${people} and ${users.role} != 'member')`;
  return or(owned, administered);
}

/** The condition on `agents` for those that an address owns, administers or has been shared. */
export function openTo(email: string): SQL | undefined {
  return or(sharedWith(email), operatedBy(email));
}

export const addressOf = (userId: string | SQL): SQL =>
  sql`(select ${users.email} from ${users} where ${users.id} = ${userId})`;

function ownedByOrSharedWith(userId: string): SQL | undefined {
  return or(eq(agents.ownerId, userId), sharedWith(addressOf(userId)));
}

/** The condition on `agents` for those that a person other than the caller is in charge of. */
export function runBy(userId: string | SQL): SQL | undefined {
  const isAdmin = sql`exists (select 1 from ${users} where ${users.id} = ${userId} and ${users.role} != 'member')`;
  return or(isAdmin, eq(agents.ownerId, userId));
}

/** The condition on `agents` for those that a person other than the caller may use. */
export function withinReachOf(userId: string): SQL | undefined {
  return or(runBy(userId), sharedWith(addressOf(userId)));
}

export const ofAnAdmin = ({ agent, role }: Caller): boolean =>
  agent?.ownerIsAdmin ?? ranksAtLeast(role, "admin");

/** The condition on `agents` for those that the caller may use. A permission counts as far as the owner reaches. */
export function usableBy(caller: Caller): SQL | undefined {
  const { agent, user } = caller;
  const personal = ofAnAdmin(caller) ? undefined : ownedByOrSharedWith(user.id);
  if (!agent || agent.system) return living(personal);
  return living(or(eq(agents.id, agent.id), and(permittedTo(agent.id), personal)));
}

/** The condition on a table for the rows of the agents that meet a condition. */
export function ofAgentsThat(
  store: Store,
  { agentId }: { agentId: SQLiteColumn },
  where: SQL | undefined,
): SQL {
  return inArray(agentId, store.pick({ id: agents.id }, agents, where));
}

/** An agent, with the addresses that it is shared with and the agents that have permission to call it. */
export interface Audience {
  agent: Agent;
  emails: ReadonlySet<string>;
  agentIds: ReadonlySet<string>;
}

/** What `usableBy` would find, without the database, for listing tools. A member's name is their address. */
export function isAmong(caller: Caller, audience: Audience): boolean {
  const { agent, user } = caller;
  const personal = ofAnAdmin(caller) || audience.agent.ownerId === user.id || audience.emails.has(user.name);
  if (!agent || agent.system) return personal;
  return audience.agent.id === agent.id || (audience.agentIds.has(agent.id) && personal);
}

/** Whether the caller is in charge of the agent: its owner, an admin, the agent that made it, or the system agent. */
export function runs(caller: Caller, agent: Agent): boolean {
  if (caller.agent) return caller.agent.system || agent.parentId === caller.agent.id;
  return ranksAtLeast(caller.role, "admin") || agent.ownerId === caller.user.id;
}

/** The answer is the same whether or not the agent exists. */
function reaching(refusal: (caller: string, target: string) => string): Rule {
  return async ({ store, caller }, input) => {
    const name = input.agent_name ?? caller.agent?.name;
    if (name === undefined) throw invalidField("agent_name", "Required, unless the caller is an agent");
    const agent = await store.select(agents, sql`${named(name)} and ${usableBy(caller)}`).get();
    if (agent) return agent;
    const restricted = caller.agent && !caller.agent.system ? caller.agent : undefined;
    throw denied(restricted ? refusal(restricted.name, name) : `Agent '${name}' not found or not accessible`);
  };
}

export const usableAgent = reaching(
  (caller, target) => `Agent '${caller}' does not have permission to access '${target}'`,
);

/** The same rule, in the words for giving an agent work. */
export const taskableAgent = reaching(
  (caller, target) => `Permission denied: Agent '${caller}' is not permitted to communicate with '${target}'`,
);

/** For a list that may be narrowed to one agent. */
export async function usableAgentIfNamed(context: Context, input: Naming): Promise<Agent | undefined> {
  return input.agent_name ? usableAgent(context, input) : undefined;
}

export const managedAgent: Rule = async (context, input) => {
  const agent = await usableAgent(context, input);
  if (runs(context.caller, agent)) return agent;
  const who = context.caller.agent ? "the agent that created it" : "its owner or an admin";
  throw denied(`Agent '${agent.name}' can be managed only by ${who}`);
};

/** For a tool that acts as the agent that calls it. */
export async function callingAgent(context: Context): Promise<Agent> {
  if (!context.caller.agent)
    throw denied("This tool acts as the agent that calls it, so it takes an agent's key");
  return usableAgent(context, {});
}

/** For a tool that acts in an agent's name: a person may name any that they can use, and an agent only itself. */
export const representedAgent: Rule = (context, input) => {
  const itself = context.caller.agent?.name;
  if (itself !== undefined && (input.agent_name ?? itself) !== itself)
    throw denied(`Agent '${itself}' may do this only as itself`);
  return usableAgent(context, input);
};

/** For what no agent may do, even to one that it made. */
export const managedByPerson: Rule = (context, input) => {
  if (context.caller.agent) throw denied("Only a person may do this");
  return managedAgent(context, input);
};

/** For what an agent may also do to itself, such as setting a reminder. */
export const managedOrOwnAgent: Rule = (context, input) => {
  const itself = context.caller.agent?.name;
  const isItself = itself !== undefined && (input.agent_name ?? itself) === itself;
  return (isItself ? usableAgent : managedAgent)(context, input);
};
