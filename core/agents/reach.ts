// Who may do what to which agent. Operations name one of these rules as their `target`.
import { eq, or, type SQL, sql } from "drizzle-orm";
import { users } from "../../schema/access.ts";
import { agentPermissions, agentShares, agents } from "../../schema/agents.ts";
import { type Caller, ranksAtLeast } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { Failure, invalidField } from "../failure.ts";
import { type Agent, living, named } from "./agent.ts";

/** Where `agent_name` is optional, an agent means itself. */
type Rule = (context: Context, input: { agent_name?: string | undefined }) => Promise<Agent>;

/** A rule for the tools whose `name` is the agent's. In others it is a schedule's or a skill's. */
export const byName =
  (rule: Rule) =>
  (context: Context, { name }: { name: string }): Promise<Agent> =>
    rule(context, { agent_name: name });

const denied = (reason: string): Failure => new Failure("access_denied", reason);

/** The condition on `agents` for those that the caller may use. */
export function usableBy({ agent, user, role }: Caller): SQL | undefined {
  if (agent ? agent.system : ranksAtLeast(role, "admin")) return living();
  if (agent) {
    const permitted = sql`select ${agentPermissions.targetId} from ${agentPermissions} where ${agentPermissions.agentId} = ${agent.id}`;
    return living(or(eq(agents.id, agent.id), sql`${agents.id} in (${permitted})`));
  }
  const email = sql`select ${users.email} from ${users} where ${users.id} = ${user.id}`;
  const shared = sql`select ${agentShares.agentId} from ${agentShares} where ${agentShares.email} = (${email})`;
  return living(or(eq(agents.ownerId, user.id), sql`${agents.id} in (${shared})`));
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

export const managedAgent: Rule = async (context, input) => {
  const agent = await usableAgent(context, input);
  if (runs(context.caller, agent)) return agent;
  const who = context.caller.agent ? "the agent that created it" : "its owner or an admin";
  throw denied(`Agent '${agent.name}' can be managed only by ${who}`);
};

/** For what an agent may also do to itself, such as setting a reminder. */
export const managedOrOwnAgent: Rule = (context, input) => {
  const itself = context.caller.agent?.name;
  const isItself = itself !== undefined && (input.agent_name ?? itself) === itself;
  return (isItself ? usableAgent : managedAgent)(context, input);
};
