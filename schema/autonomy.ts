import { sql } from "drizzle-orm";
import { index, integer, type SQLiteColumn, text } from "drizzle-orm/sqlite-core";
import type { Grant } from "./access.ts";
import { askers } from "./executions.ts";

/** When the workspace's clock next acts on the row. Null once nothing is left to do. */
export const dueAt = () => integer("due_at");

export const dueIndex = (name: string, table: { workspaceId: SQLiteColumn; dueAt: SQLiteColumn }) =>
  index(`${name}_due`).on(table.workspaceId, table.dueAt).where(sql`due_at is not null`);

/** The columns of work that is booked now and starts later: who wants it done, and how. */
export const booking = () => ({
  /** The person or agent whose access the work depends on. */
  requesterId: text("requester_id").notNull(),
  askers: askers(),
  origin: text("origin").notNull(),
  model: text("model"),
  /** Null means the agent's own limit. */
  timeoutSeconds: integer("timeout_seconds"),
  /** The tools that the work is narrowed to, as they were named and as what the names then meant. */
  allowedTools: text("allowed_tools", { mode: "json" }).$type<string[]>(),
  allowed: text("allowed", { mode: "json" }).$type<Grant[]>(),
});
