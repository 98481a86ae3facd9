import { and, eq, isNull, type SQL } from "drizzle-orm";
import { agents } from "../../schema/agents.ts";
import { callerOf, EVERY_MEMBER, type Person } from "../access/person.ts";
import type { Caller } from "../calls/caller.ts";
import { Failure } from "../failure.ts";

export type Agent = typeof agents.$inferSelect;

/** A deleted agent keeps its row for a while, but nothing finds it. */
export function living(where?: SQL): SQL | undefined {
  return and(isNull(agents.deletedAt), where);
}

export const named = (name: string): SQL | undefined => living(eq(agents.name, name));

export function withoutOwner({ name }: Agent): Failure {
  return new Failure(
    "conflict",
    `The agent '${name}' has no owner. An admin can give it one in its settings.`,
  );
}

/** An agent as a caller. It holds what it is granted, as far as its owner does, and none of its owner's rights. */
export function agentCaller(agent: Agent, owner: Person | undefined): Caller | undefined {
  const limit = owner && agent.deletedAt === null && callerOf(owner);
  if (!limit) return undefined;
  const { id, name, system } = agent;
  return {
    ...limit,
    id,
    agent: { id, name, system },
    role: "member",
    instanceAdmin: false,
    toolsOnly: true,
    layers: [...limit.layers, ...agent.ceiling, [EVERY_MEMBER, ...agent.grants]],
  };
}
