import { and, eq, notExists, sql } from "drizzle-orm";
import { z } from "zod";
import { itemTallies, operatorItems } from "../../schema/inbox.ts";
import { wakeClock } from "../agents/wake-clock.ts";
import { batchAnnouncing } from "../calls/announce.ts";
import type { Context } from "../calls/context.ts";
import { boundedObject, timestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import type { Query } from "../storage/database.ts";
import { describeItem, itemView } from "./describe.ts";
import { totalOfItems } from "./find.ts";
import { approvalNews, type Item, newItemId, raise, requested, senderOf } from "./items.ts";

const MAX_PENDING = 50;
const LEAST_NOTICE_MS = 15 * 60_000;
const YES_OR_NO = ["approve", "reject"];

const requestId = z
  .string()
  .min(1)
  .max(256)
  .describe("Your own name for the ask. Asking again returns the first");

function ownAsk({ store, caller }: Context, request_id: string): Promise<Item | undefined> {
  return store.select(operatorItems, requested(senderOf(caller).requesterId, request_id)).get();
}

export const askFields = z.object({
  request_id: requestId,
  title: z.string().trim().min(1).max(120),
  question: z.string().max(4000).optional(),
  type: itemView.shape.type.default("question"),
  priority: itemView.shape.priority.default("medium"),
  options: z
    .array(z.string().trim().min(1).max(60))
    .max(5)
    .optional()
    .describe('The answers to choose from. For an approval, "approve" and "reject" by default'),
  context: boundedObject(8).optional(),
  proposal: boundedObject(8).optional().describe("Exactly what will be done if it is approved"),
  to: z
    .string()
    .trim()
    .toLowerCase()
    .max(254)
    .optional()
    .describe("The address of someone who shares the agent"),
  expires_at: timestamp.optional().describe("15 minutes or more ahead. Expiry counts as a refusal"),
});

export const askView = itemView.extend({ replayed: z.literal(true).optional() });

/** Raises an ask, once. One with writes `alongside` belongs to something that wants its answer, whoever asked. */
export async function putAsk(
  context: Context,
  { request_id, to, expires_at, options = [], ...fields }: z.output<typeof askFields>,
  alongside?: (itemId: string) => Query[],
): Promise<z.input<typeof askView>> {
  const { platform, store, caller } = context;
  const first = await ownAsk(context, request_id);
  if (first) return { ...(await describeItem(store, first)), replayed: true as const };

  const expiresAt = expires_at ? Date.parse(expires_at) : null;
  if (expiresAt !== null && expiresAt < Date.now() + LEAST_NOTICE_MS)
    throw invalidField("expires_at", "Must be 15 minutes or more ahead");
  const sender = senderOf(caller);
  const pending = totalOfItems(
    store,
    and(eq(itemTallies.requesterId, sender.requesterId), eq(itemTallies.status, "pending")),
  );
  const tooMany = new Failure("rate_limited", `${MAX_PENDING} of your asks are pending. Wait for an answer.`);
  const ask = {
    id: newItemId(),
    ...fields,
    ...sender,
    requestId: request_id,
    addressee: to,
    expiresAt,
    options: options.length > 0 ? options : fields.type === "approval" ? YES_OR_NO : null,
    reaction: caller.agent || alongside ? ("wake_agent" as const) : null,
  };
  const asked = store.select(operatorItems, requested(sender.requesterId, request_id));
  const [, [item]] = await batchAnnouncing(
    platform,
    approvalNews(caller.workspace.id, ask, notExists(asked)),
    [raise(store, ask), asked, ...(alongside?.(ask.id) ?? [])],
    [{ holds: sql`${pending} < ${MAX_PENDING}`, failure: tooMany }],
  );
  if (expiresAt !== null) await wakeClock(platform, caller.workspace.id);
  return describeItem(store, item as Item);
}

const askOperator = operation({
  name: "ask_operator",
  description:
    "Put a question, an approval or an alert before a person. Do not wait for it: an agent is started again with the answer.",
  access: "member",
  group: "write",
  route: "POST /api/operator-queue",
  creates: true,
  tool: true,
  input: askFields,
  output: askView,
  handler: (context, input) => putAsk(context, input),
});

const getMyAsk = operation({
  name: "get_my_ask",
  description: "Read back something that you asked with ask_operator, with its answer if it has one.",
  access: "member",
  group: "read",
  route: "GET /api/operator-queue/asks/:request_id",
  tool: true,
  input: z.object({ request_id: requestId }),
  output: itemView,
  async handler(context, { request_id }) {
    const item = await ownAsk(context, request_id);
    if (!item) throw new Failure("not_found", `You have asked nothing under the request_id '${request_id}'.`);
    return describeItem(context.store, item);
  },
});

export const askOperations = [askOperator, getMyAsk];
