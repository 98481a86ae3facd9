import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agents } from "./agents.ts";
import { dueAt, dueIndex } from "./autonomy.ts";
import { tally } from "./tallies.ts";

export const ITEM_TYPES = ["alert", "question", "approval"] as const;
export const ITEM_STATUSES = ["pending", "responded", "acknowledged", "expired", "cancelled"] as const;
export const ITEM_PRIORITIES = ["critical", "high", "medium", "low"] as const;
/** What can be done once an item is answered, expired or cancelled. */
export const REACTIONS = ["wake_agent"] as const;
export const NOTIFICATION_TYPES = ["alert", "info", "status", "completion", "question"] as const;
export const NOTIFICATION_PRIORITIES = ["low", "normal", "high", "urgent"] as const;

const object = (name: string) => text(name, { mode: "json" }).$type<Record<string, unknown>>();

const provenance = () => ({
  id: text("id").primaryKey(),
  workspaceId: workspaceId(),
  /** The agent that it concerns, if any. That agent's owner sees it, as the admins do. */
  agentId: text("agent_id").references(() => agents.id, { onDelete: "cascade" }),
  /** The person, agent or other thing that it comes from. */
  requesterId: text("requester_id").notNull(),
  requesterName: text("requester_name").notNull(),
  executionId: text("execution_id"),
  createdAt: integer("created_at").notNull(),
});

/** The operator queue: what waits for a person. */
export const operatorItems = sqliteTable(
  "operator_items",
  {
    ...provenance(),
    /** The requester's own name for it. Raising the same one again adds nothing. */
    requestId: text("request_id").notNull(),
    type: text("type", { enum: ITEM_TYPES }).notNull(),
    status: text("status", { enum: ITEM_STATUSES }).notNull(),
    priority: text("priority", { enum: ITEM_PRIORITIES }).notNull(),
    /** Whom it is meant for. A person with this address may answer it too. */
    addressee: text("addressee"),
    expiresAt: integer("expires_at"),
    reaction: text("reaction", { enum: REACTIONS }),
    /** While it is pending, its expiry. After that, when its reaction is due. */
    dueAt: dueAt(),
    respondedBy: text("responded_by"),
    respondedAt: integer("responded_at"),
    acknowledgedAt: integer("acknowledged_at"),
    /** For a call that a rule holds for approval: what it was made with. That credential cannot answer. */
    callCredential: text("call_credential"),
    /** Identifies that call, until the answer has been used or has lapsed. */
    callDigest: text("call_digest"),
    title: text("title").notNull(),
    options: text("options", { mode: "json" }).$type<string[]>(),
    response: text("response"),
    responseText: text("response_text"),
    question: text("question"),
    context: object("context"),
    proposal: object("proposal"),
    /** A held call's exact arguments, for as long as it may still be made. Those in `proposal` are redacted. */
    callArguments: text("call_arguments"),
    /** Equal in items that every reader and every filter treats alike. */
    kind: text("kind").generatedAlwaysAs(
      sql`json_array(agent_id, requester_id, addressee, call_credential, type, status, priority)`,
    ),
  },
  (table) => [
    uniqueIndex("operator_items_request").on(table.workspaceId, table.requesterId, table.requestId),
    uniqueIndex("operator_items_call").on(table.workspaceId, table.callDigest),
    index("operator_items_status").on(table.workspaceId, table.status, table.id),
    index("operator_items_agent").on(table.agentId, table.status),
    index("operator_items_kind").on(table.kind, table.workspaceId, table.createdAt, table.id),
    index("operator_items_age").on(table.createdAt),
    index("operator_items_held").on(table.status).where(sql`call_arguments is not null`),
    dueIndex("operator_items", table),
  ],
);

/** How many items there are of each kind, by the day that they were made. */
export const itemTallies = sqliteTable(
  "item_tallies",
  {
    ...tally(),
    kind: text("kind").notNull(),
    agentId: text("agent_id"),
    requesterId: text("requester_id").notNull(),
    addressee: text("addressee"),
    callCredential: text("call_credential"),
    type: text("type", { enum: ITEM_TYPES }).notNull(),
    status: text("status", { enum: ITEM_STATUSES }).notNull(),
    priority: text("priority", { enum: ITEM_PRIORITIES }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.day, table.kind] })],
);

export const notifications = sqliteTable(
  "notifications",
  {
    ...provenance(),
    type: text("type", { enum: NOTIFICATION_TYPES }).notNull(),
    priority: text("priority", { enum: NOTIFICATION_PRIORITIES }).notNull(),
    category: text("category"),
    acknowledgedAt: integer("acknowledged_at"),
    title: text("title").notNull(),
    message: text("message"),
    metadata: object("metadata"),
  },
  (table) => [
    index("notifications_workspace").on(table.workspaceId, table.id),
    index("notifications_pending").on(table.workspaceId, table.id).where(sql`acknowledged_at is null`),
    index("notifications_sender").on(table.workspaceId, table.requesterId, table.id),
    index("notifications_age").on(table.createdAt),
    index("notifications_agent").on(table.agentId, table.id),
  ],
);
