// Work for people who come with no key: through a chat app, a page or a telephone. They need not be members.
import { and, eq } from "drizzle-orm";
import type { Grant } from "../../schema/access.ts";
import { agents } from "../../schema/agents.ts";
import type { Asker } from "../../schema/executions.ts";
import { type Agent, living } from "../agents/agent.ts";
import { openTo } from "../agents/reach.ts";
import { idOfAddress, PATCHBAY } from "../calls/caller.ts";
import type { Store } from "../storage/store.ts";
import type { Terms } from "./accept.ts";

/** Someone who has proved an address, or else whatever tells them from other strangers, such as `telegram:42`. */
export type Guest = { email: string; inGroup?: boolean } | { stranger: string };

/** All that an unvetted run holds. It can start no other work and write nothing that another run would read. */
export const UNVETTED: Grant[] = [
  { serverId: PATCHBAY.id, group: null, tools: ["read_skill_file", "send_voice_reply"] },
];

export const guestId = (guest: Guest): string =>
  "email" in guest ? idOfAddress(guest.email) : guest.stranger;

/** The terms of a guest's request. The guest is its first asker, and so goes along to all the work that it leads to. */
export function guestTerms(agent: Agent, guest: Guest, origin: string): Terms {
  const id = guestId(guest);
  const email = "email" in guest ? guest.email : null;
  return {
    requesterId: id,
    askers: [
      {
        id,
        key: null,
        guest: { email, agentId: agent.id, ...("email" in guest && guest.inGroup && { inGroup: true }) },
      },
    ],
    depth: 0,
    origin,
    model: null,
    timeoutSeconds: agent.timeoutSeconds,
    allowed: null,
    systemPrompt: null,
  };
}

/** The proven address of the person whom an execution, or `caller.run`, serves. */
export function personServed({ askers }: { askers: Asker[] }): string | undefined {
  return askers.find(({ guest }) => guest)?.guest?.email ?? undefined;
}

/** Whether an address may use an agent now. */
export async function isVetted(store: Store, agentId: string, email: string | null): Promise<boolean> {
  if (email === null) return false;
  const isOpen = living(and(eq(agents.id, agentId), openTo(email)));
  return (await store.pick({ id: agents.id }, agents, isOpen)).length > 0;
}

/** Whether every guest among some work's askers may still use the agent that they came to. */
export async function allVetted(store: Store, askers: Asker[]): Promise<boolean> {
  const checks = askers.flatMap(({ guest }) => (guest ? isVetted(store, guest.agentId, guest.email) : []));
  return (await Promise.all(checks)).every(Boolean);
}
