import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import { agentEvents, eventDeliveries } from "../../schema/agent-events.ts";
import { agentNames } from "../agents/names.ts";
import { managedAgent, managedOrOwnAgent } from "../agents/reach.ts";
import { oneAgent } from "../agents/settings.ts";
import { boundedObject, jsonObject, timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { termsOf } from "../executions/accept.ts";
import { newId } from "../ids.ts";
import { among } from "../storage/database.ts";
import { isReserved, publish, subscribersTo } from "./emit.ts";

const RECENT_EVENTS = 50;

export const agent_name = z.string().optional().describe("The agent to act as. An agent means itself");
export const eventType = z
  .string()
  .max(200)
  .regex(/^[\w-]+(\.[\w-]+)*$/, 'Use words joined by dots, such as "report.ready"');

const emitEvent = operation({
  name: "emit_event",
  description: "Announce that something happened. Each agent that subscribed to it is started.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/events",
  creates: true,
  tool: true,
  input: z.object({
    agent_name,
    event_type: eventType.refine((type) => !isReserved(type), "Only Patchbay emits agent.task.* events"),
    payload: boundedObject(64).default({}),
  }),
  output: z.object({
    success: z.literal(true),
    event_id: z.string(),
    source_agent: z.string(),
    event_type: z.string(),
    subscriptions_triggered: z.int(),
    created_at: timestamp,
  }),
  target: managedOrOwnAgent,
  async handler(context, { event_type: type, payload }, agent) {
    const { depth } = await termsOf(context, agent);
    const { id: agentId, workspaceId } = agent;
    const posting = context.caller.run?.boundTo ?? null;
    const id = `evt_${newId()}`;
    const event = { id, workspaceId, agentId, type, payload, depth, posting, createdAt: Date.now() };
    const subscriptions = await subscribersTo(context.store, event);
    await publish(context.platform, event, subscriptions);
    return {
      success: true as const,
      event_id: event.id,
      source_agent: agent.name,
      event_type: type,
      subscriptions_triggered: subscriptions.length,
      created_at: toTimestamp(event.createdAt),
    };
  },
});

const listAgentEvents = operation({
  name: "list_agent_events",
  description: `List the last ${RECENT_EVENTS} events of an agent, with what became of each delivery.`,
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/events",
  input: oneAgent,
  output: z.object({
    events: z.array(
      z.object({
        id: z.string(),
        event_type: z.string(),
        payload: jsonObject,
        created_at: timestamp,
        deliveries: z.array(
          z.object({
            subscriber_agent: z.string(),
            execution_id: z.string().nullable(),
            skipped: z
              .string()
              .nullable()
              .describe("Why it started nothing. With neither set, it is waiting"),
          }),
        ),
      }),
    ),
  }),
  target: managedAgent,
  async handler({ store }, _input, agent) {
    const query = store.select(agentEvents, eq(agentEvents.agentId, agent.id));
    const rows = await query.orderBy(desc(agentEvents.createdAt)).limit(RECENT_EVENTS);
    const ids = rows.map(({ id }) => id);
    const deliveries = await store.select(eventDeliveries, among(eventDeliveries.eventId, ids));
    const names = await agentNames(
      store,
      deliveries.map(({ agentId }) => agentId),
    );
    const events = rows.map(({ id, type, payload, createdAt }) => ({
      id,
      event_type: type,
      payload,
      created_at: toTimestamp(createdAt),
      deliveries: deliveries
        .filter(({ eventId }) => eventId === id)
        .map(({ agentId, executionId, skipped }) => ({
          subscriber_agent: names.get(agentId) ?? "",
          execution_id: executionId,
          skipped,
        })),
    }));
    return { events };
  },
});

export const eventOperations = [emitEvent, listAgentEvents];
