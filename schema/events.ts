import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";

/** Administrative changes. They live in the main store, so that each is written in the batch that it describes. */
export const adminEvents = sqliteTable(
  "admin_events",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    at: integer("at").notNull(),
    action: text("action").notNull(),
    target: text("target").notNull(),
    details: text("details", { mode: "json" }).$type<Record<string, unknown>>(),
    userId: text("user_id").notNull(),
    userName: text("user_name").notNull(),
    keyId: text("key_id"),
    keyName: text("key_name"),
  },
  (table) => [index("admin_events_workspace").on(table.workspaceId, table.id)],
);
