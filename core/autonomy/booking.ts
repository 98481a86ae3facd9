// Work that is booked now and starts later, with nobody there to ask.
import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import { executions } from "../../schema/executions.ts";
import type { reminders } from "../../schema/reminders.ts";
import { callerOf, selectPerson } from "../access/person.ts";
import { type Agent, agentCaller } from "../agents/agent.ts";
import { usableBy } from "../agents/reach.ts";
import { checkModel } from "../agents/runtime-settings.ts";
import type { Context } from "../calls/context.ts";
import { allowedGrants, askersOf, type Terms } from "../executions/accept.ts";
import { wishes } from "../executions/chat-operations.ts";
import { type FailureCode, invalidField } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";

export type Booking = Pick<
  typeof reminders.$inferSelect,
  "requesterId" | "askers" | "origin" | "model" | "timeoutSeconds" | "allowedTools" | "allowed"
>;

export type Bookable = Pick<Agent, "id" | "workspaceId" | "timeoutSeconds">;

export const bookingWishes = z.object({
  model: wishes.model.nullable(),
  timeout_seconds: z
    .int()
    .positive()
    .nullish()
    .describe("At most the agent's own limit, which is the default"),
  allowed_tools: wishes.allowed_tools.nullable(),
});

export const LOST_ACCESS = "Whoever set it up no longer has access to the agent.";

/** Whether a person or an agent may use an agent now. */
export async function mayUse(platform: Platform, requesterId: string, agent: Bookable): Promise<boolean> {
  if (requesterId === agent.id) return true;
  const store = workspaceStore(platform, agent.workspaceId);
  const acting = await store.select(agents, eq(agents.id, requesterId)).get();
  const person = await selectPerson(
    everyWorkspace(platform),
    acting?.ownerId ?? requesterId,
    agent.workspaceId,
  ).get();
  const caller = acting ? agentCaller(acting, person) : person && callerOf(person);
  if (!caller) return false;
  return (await store.select(agents, and(eq(agents.id, agent.id), usableBy(caller)))).length > 0;
}

/** What an agent books for itself while it works for someone is that someone's, and ends with their access. */
async function requesterOf({ platform, store, caller }: Context, agent: Bookable): Promise<string> {
  if (caller.agent?.id !== agent.id || !caller.run) return caller.agent?.id ?? caller.user.id;
  const run = await store.select(executions, eq(executions.id, caller.run.id)).get();
  return run?.requesterId && (await mayUse(platform, run.requesterId, agent)) ? run.requesterId : agent.id;
}

export async function book(
  context: Context,
  agent: Bookable,
  { model, timeout_seconds = null, allowed_tools = null }: z.output<typeof bookingWishes> = {},
  overCap: FailureCode = "invalid_input",
): Promise<Booking> {
  if (timeout_seconds && timeout_seconds > agent.timeoutSeconds)
    throw invalidField(
      "timeout_seconds",
      `The agent's own limit is ${agent.timeoutSeconds} seconds`,
      overCap,
    );
  return {
    model: checkModel(model),
    requesterId: await requesterOf(context, agent),
    askers: askersOf(context.caller),
    origin: context.origin,
    timeoutSeconds: timeout_seconds,
    allowedTools: allowed_tools,
    allowed: await allowedGrants(context, agent.id, allowed_tools),
  };
}

/** Time breaks a chain of agents, so booked work starts at depth 0. */
export function bookedTerms(agent: Agent, booking: Omit<Booking, "allowedTools">): Terms {
  const { requesterId, askers, origin, model, allowed } = booking;
  const timeoutSeconds = Math.min(booking.timeoutSeconds ?? agent.timeoutSeconds, agent.timeoutSeconds);
  return { requesterId, askers, origin, model, allowed, timeoutSeconds, depth: 0, systemPrompt: null };
}

export function describeBooking(booking: Booking): z.input<typeof bookingWishes> {
  return {
    model: booking.model,
    timeout_seconds: booking.timeoutSeconds,
    allowed_tools: booking.allowedTools,
  };
}
