import { and, eq, gt, isNull, or } from "drizzle-orm";
import { z } from "zod";
import { itemTallies, operatorItems } from "../../schema/inbox.ts";
import { usableAgentIfNamed } from "../agents/reach.ts";
import { wakeClock } from "../agents/wake-clock.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { timestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import { describeItem, describeItems, itemView } from "./describe.ts";
import { findItems } from "./find.ts";
import { type Item, statusOf } from "./items.ts";
import { answerableItem, itemsVisibleTo, visibleItem } from "./reach.ts";

const identified = z.object({ item_id: z.string() });

export const listOperatorQueue = operation({
  name: "list_operator_queue",
  description: "List the questions, approvals and alerts that wait for a person, newest first.",
  access: "member",
  group: "read",
  route: "GET /api/operator-queue",
  tool: true,
  input: z.object({
    agent_name: z.string().optional(),
    ...itemView.pick({ status: true, type: true, priority: true }).partial().shape,
    since: timestamp.optional(),
    limit: z.int().min(1).max(500).default(100),
    offset: z.int().min(0).default(0),
  }),
  output: z.object({
    count: z.int(),
    items: z.array(itemView),
    total: z.int(),
    has_more: z.boolean(),
    next_offset: z.int().nullable(),
  }),
  target: usableAgentIfNamed,
  async handler(context, { status, type, priority, since, limit, offset }, agent) {
    const which = and(
      itemsVisibleTo(itemTallies, context.caller),
      agent && eq(itemTallies.agentId, agent.id),
      status && eq(itemTallies.status, status),
      type && eq(itemTallies.type, type),
      priority && eq(itemTallies.priority, priority),
    );
    const page = { since: since ? Date.parse(since) : undefined, limit, offset };
    const { rows, total } = await findItems(context, which, page);
    const has_more = offset + rows.length < total;
    const items = await describeItems(context.store, rows);
    return { count: rows.length, items, total, has_more, next_offset: has_more ? offset + limit : null };
  },
});

export const getOperatorQueueItem = operation({
  name: "get_operator_queue_item",
  description: "Read one item of the operator queue.",
  access: "member",
  group: "read",
  route: "GET /api/operator-queue/:item_id",
  tool: true,
  input: identified,
  output: itemView,
  target: visibleItem,
  handler: ({ store }, _input, item) => describeItem(store, item),
});

/** Ends a pending item. Of two people who try at once, one is told that it is too late. */
async function settle(context: Context, item: Item, ending: Pick<Item, "status"> & Partial<Item>) {
  const { platform, store, caller } = context;
  const now = Date.now();
  const isThis = eq(operatorItems.id, item.id);
  const unexpired = or(isNull(operatorItems.expiresAt), gt(operatorItems.expiresAt, now));
  const state = statusOf(item) === "pending" ? "no longer pending" : statusOf(item);
  const tooLate = new Failure("conflict", `This item is ${state}. Only a pending one can be answered.`);
  const values = { ...ending, respondedBy: caller.user.name, respondedAt: now, dueAt: item.reaction && now };
  const [[settled = item]] = await commit(context, {
    guards: [store.has(operatorItems, and(isThis, eq(operatorItems.status, "pending"), unexpired), tooLate)],
    writes: [store.update(operatorItems, isThis, values).returning()],
    event: {
      action: `operator_item.${ending.status}`,
      target: item.title,
      // An answer in free text could be a secret.
      details: { item_id: item.id, response: item.type === "approval" ? ending.response : undefined },
    },
  });
  if (item.reaction) await wakeClock(platform, item.workspaceId);
  return describeItem(store, settled);
}

export const respondToOperatorQueue = operation({
  name: "respond_to_operator_queue",
  description: "Answer a pending item. Only a person may. An agent that asked is woken with the answer.",
  access: "member",
  group: "write",
  route: "POST /api/operator-queue/:item_id/respond",
  tool: true,
  input: identified.extend({
    response: z.string().min(1).max(4000).describe("For an approval, exactly one of its options"),
    response_text: z.string().max(4000).optional().describe("A comment that goes with the answer"),
    acknowledge_divergence: z.boolean().optional().describe("Has no effect: an item never changes"),
  }),
  output: itemView,
  target: answerableItem,
  async handler(context, { response, response_text: responseText = null }, item) {
    if (item.type === "approval" && !item.options?.includes(response))
      throw invalidField(
        "response",
        `Must be exactly one of ${JSON.stringify(item.options)}`,
        "invalid_answer",
      );
    return settle(context, item, { status: "responded", response, responseText });
  },
});

export const cancelOperatorQueueItem = operation({
  name: "cancel_operator_queue_item",
  description: "Dismiss a pending item without an answer. Only a person may.",
  access: "member",
  group: "write",
  route: "POST /api/operator-queue/:item_id/cancel",
  input: identified,
  output: itemView,
  target: answerableItem,
  handler: (context, _input, item) => settle(context, item, { status: "cancelled" }),
});

export const queueOperations = [
  listOperatorQueue,
  getOperatorQueueItem,
  respondToOperatorQueue,
  cancelOperatorQueueItem,
];
