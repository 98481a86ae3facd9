import { and, eq, gt, isNotNull, isNull } from "drizzle-orm";
import { z } from "zod";
import { NOTIFICATION_PRIORITIES, NOTIFICATION_TYPES, notifications } from "../../schema/inbox.ts";
import { HOUR } from "../../schema/time.ts";
import { boundedObject, DONE, done, jsonObject, label, timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging } from "../calls/paging.ts";
import { Failure } from "../failure.ts";
import { idPrefixAt, newId } from "../ids.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { sift } from "../storage/sift.ts";
import { senderOf } from "./items.ts";
import { notificationStrands, readableBy } from "./reach.ts";

const MAX_PER_HOUR = 200;

const notificationView = z.object({
  id: z.string(),
  sent_by: z.string(),
  notification_type: z.enum(NOTIFICATION_TYPES),
  priority: z.enum(NOTIFICATION_PRIORITIES),
  status: z.enum(["pending", "acknowledged"]),
  title: z.string(),
  message: z.string().nullable(),
  category: z.string().nullable(),
  metadata: jsonObject.nullable(),
  execution_id: z.string().nullable(),
  created_at: timestamp,
});

const sendNotification = operation({
  name: "send_notification",
  description: "Leave a notice in the inbox of your owner and the admins. For an answer, use ask_operator.",
  access: "member",
  group: "write",
  route: "POST /api/notifications",
  creates: true,
  tool: true,
  input: z.object({
    notification_type: notificationView.shape.notification_type,
    title: z.string().trim().min(1).max(200),
    message: z.string().max(10_000).optional(),
    priority: notificationView.shape.priority.default("normal"),
    category: label.optional(),
    metadata: boundedObject(8).optional(),
  }),
  output: z.object({
    success: z.literal(true),
    notification_id: z.string(),
    agent_name: z.string().describe("The sender: an agent, or else a person"),
    created_at: timestamp,
  }),
  async handler({ platform, store, caller }, { notification_type: type, ...fields }) {
    const row = { ...fields, ...senderOf(caller), type, id: `notif_${newId()}`, createdAt: Date.now() };
    const recent = and(
      eq(notifications.requesterId, row.requesterId),
      gt(notifications.id, `notif_${idPrefixAt(row.createdAt - HOUR)}`),
    );
    const tooMany = new Failure(
      "rate_limited",
      `You have sent ${MAX_PER_HOUR} notifications in the last hour. Send fewer, with more in each.`,
    );
    await batch(
      everyWorkspace(platform),
      [store.insert(notifications, row)],
      [store.fewerThan(MAX_PER_HOUR, notifications, recent, tooMany)],
    );
    const created_at = toTimestamp(row.createdAt);
    return { success: true as const, notification_id: row.id, agent_name: row.requesterName, created_at };
  },
});

export const listNotifications = operation({
  name: "list_notifications",
  description: "List the notices that you or your agents sent, newest first. An admin sees all.",
  access: "member",
  group: "read",
  route: "GET /api/notifications",
  input: z.object({ status: notificationView.shape.status.optional(), ...paging }),
  output: z.object({ notifications: z.array(notificationView), next_cursor: nextCursor }),
  async handler(context, { status, ...page }) {
    const { store, caller } = context;
    const { id, acknowledgedAt } = notifications;
    const { rows, next_cursor } = await sift(
      context,
      {
        table: notifications,
        key: id,
        range: status === "pending" ? isNull(acknowledgedAt) : undefined,
        strands: notificationStrands(caller),
        filters: and(
          readableBy(notifications, caller),
          status && (status === "pending" ? isNull : isNotNull)(acknowledgedAt),
        ),
        select: (where) => store.select(notifications, where),
      },
      page,
    );
    const described = rows.map(({ id, priority, title, message, category, metadata, ...row }) => ({
      id,
      priority,
      title,
      message,
      category,
      metadata,
      sent_by: row.requesterName,
      notification_type: row.type,
      status: row.acknowledgedAt === null ? ("pending" as const) : ("acknowledged" as const),
      execution_id: row.executionId,
      created_at: toTimestamp(row.createdAt),
    }));
    return { notifications: described, next_cursor };
  },
});

export const acknowledgeNotification = operation({
  name: "acknowledge_notification",
  description: "Mark a notice as read.",
  access: "member",
  group: "write",
  route: "POST /api/notifications/:notification_id/acknowledge",
  input: z.object({ notification_id: z.string() }),
  output: done,
  async handler({ store, caller }, { notification_id: id }) {
    const where = and(eq(notifications.id, id), readableBy(notifications, caller));
    const marked = await store.update(notifications, where, { acknowledgedAt: Date.now() }).returning();
    if (marked.length > 0) return DONE;
    throw new Failure("not_found", `Notification '${id}' not found or not accessible`);
  },
});

export const notificationOperations = [sendNotification, listNotifications, acknowledgeNotification];
