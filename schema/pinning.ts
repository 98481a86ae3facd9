import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

// An `env` server has no row, so `server_id` is no foreign key.

/** What syncs have found to differ. */
export const toolChanges = sqliteTable(
  "tool_changes",
  {
    id: text("id").primaryKey(),
    serverId: text("server_id").notNull(),
    tool: text("tool").notNull(),
    /** Null for a tool that was added. */
    previous: text("previous"),
    /** Null for a tool that was removed. */
    version: text("version"),
    diff: text("diff").notNull(),
    at: integer("at").notNull(),
  },
  (table) => [
    index("tool_changes_server").on(table.serverId, table.id),
    index("tool_changes_tool").on(table.serverId, table.tool, table.id),
  ],
);

/** The versions that a pinned server may offer. A tool has several where people are shown different ones. */
export const approvedTools = sqliteTable(
  "approved_tools",
  {
    serverId: text("server_id").notNull(),
    name: text("name").notNull(),
    version: text("version").notNull(),
    /** What a later version is compared with. */
    definition: text("definition").notNull(),
    approvedAt: integer("approved_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.serverId, table.name, table.version] })],
);
