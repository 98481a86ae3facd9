import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agents } from "./agents.ts";
import type { Asker } from "./executions.ts";

export const ROOM_ROLES = ["member", "scribe", "moderator"] as const;
export const SENDER_KINDS = ["person", "agent", "notice"] as const;

/** Who set a chain of turns going, and how many hand-offs ago. */
export interface Chain {
  requesterId: string | null;
  askers: Asker[];
  depth: number;
  origin: string;
}

/** An agent that was mentioned and waits for its turn. */
export interface Wake extends Chain {
  agentId: string;
}

/** Only the room's Durable Object changes a room that is open. */
export const rooms = sqliteTable(
  "rooms",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    /** Moves with every change, so that an object that is being replaced cannot write over its successor. */
    version: integer("version").notNull().default(0),
    name: text("name").notNull(),
    topic: text("topic"),
    /** Whom the agent that opened it was working for. They take part too. */
    patronId: text("patron_id"),
    maxMessages: integer("max_messages").notNull(),
    maxCostUsd: real("max_cost_usd"),
    expiresAt: integer("expires_at"),
    /** Notices have numbers too, but do not count as messages. */
    lastSeq: integer("last_seq").notNull().default(0),
    messageCount: integer("message_count").notNull().default(0),
    cost: real("cost").notNull().default(0),
    /** The turn under way, and the last message that it was given. */
    turn: text("turn", { mode: "json" }).$type<{ executionId: string; agentId: string; upTo: number }>(),
    waiting: text("waiting", { mode: "json" }).$type<Wake[]>().notNull().default([]),
    createdAt: integer("created_at").notNull(),
    closedAt: integer("closed_at"),
    closeReason: text("close_reason"),
  },
  (table) => [index("rooms_patron").on(table.patronId, table.id)],
);

const roomId = () =>
  text("room_id")
    .notNull()
    .references(() => rooms.id, { onDelete: "cascade" });

export const roomParticipants = sqliteTable(
  "room_participants",
  {
    roomId: roomId(),
    /** A person's or an agent's. */
    id: text("id").notNull(),
    workspaceId: workspaceId(),
    agentId: text("agent_id").references(() => agents.id, { onDelete: "cascade" }),
    role: text("role", { enum: ROOM_ROLES }).notNull(),
    /** Who brought it in. An agent is woken only while they may use it. */
    sponsorId: text("sponsor_id").notNull(),
    /** The last message that an agent has answered. */
    seen: integer("seen").notNull().default(0),
    /** When it lately woke others. */
    wokeAt: text("woke_at", { mode: "json" }).$type<number[]>().notNull().default([]),
  },
  (table) => [
    primaryKey({ columns: [table.roomId, table.id] }),
    index("room_participants_id").on(table.id, table.roomId),
    index("room_participants_agent").on(table.agentId),
  ],
);

export const roomMessages = sqliteTable(
  "room_messages",
  {
    roomId: roomId(),
    seq: integer("seq").notNull(),
    workspaceId: workspaceId(),
    kind: text("kind", { enum: SENDER_KINDS }).notNull(),
    senderId: text("sender_id"),
    /** The turn that it is the reply of, or is about. */
    executionId: text("execution_id"),
    createdAt: integer("created_at").notNull(),
    /** Lets a page be cut without reading the texts. */
    length: integer("length").notNull(),
    content: text("content").notNull(),
  },
  (table) => [primaryKey({ columns: [table.roomId, table.seq] })],
);
