import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const OUTCOMES = ["success", "error", "timeout", "denied", "cancelled", "running", "unknown"] as const;

/** One row a call. Names are copied in and nothing is a foreign key, so history outlives what it mentions. */
export const calls = sqliteTable(
  "calls",
  {
    /** The sizes of all rows ever written, up to and including this one. The size cap is one subtraction from it. */
    position: integer("position").primaryKey(),
    size: integer("size").notNull(),
    /** Starts with the time of the call, so the feed's order, its cursor and a date range are all ranges of ids. */
    id: text("id").notNull().unique(),
    workspaceId: text("workspace_id").notNull(),
    outcome: text("outcome", { enum: OUTCOMES }).notNull(),
    calledAt: integer("called_at").notNull(),
    /** A call that is still `running` after this time will never be completed. */
    overdueAt: integer("overdue_at").notNull(),
    durationMs: integer("duration_ms"),
    serverId: text("server_id"),
    serverName: text("server_name"),
    method: text("method").notNull(),
    toolName: text("tool_name").notNull(),
    userId: text("user_id").notNull(),
    userName: text("user_name").notNull(),
    keyId: text("key_id"),
    keyName: text("key_name"),
    agentId: text("agent_id"),
    client: text("client"),
    // The long texts come last, so that a search never reads them.
    argumentsJson: text("arguments_json").notNull(),
    resultSummary: text("result_summary"),
    errorMessage: text("error_message"),
  },
  (table) => [
    index("calls_workspace").on(table.workspaceId, table.id),
    index("calls_user").on(table.userId, table.id),
    index("calls_key").on(table.keyId, table.id),
  ],
);

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** The calls of one hour or one day, added up. Statistics read nothing else, and a search skips by them. */
export const rollups = sqliteTable(
  "rollups",
  {
    /** `HOUR` or `DAY`. */
    span: integer("span").notNull(),
    start: integer("start").notNull(),
    workspaceId: text("workspace_id").notNull(),
    /** Empty for calls that named nothing that exists. */
    serverName: text("server_name").notNull(),
    /** Empty for those too, and for resources: callers choose such names, and could make a row of each. */
    toolName: text("tool_name").notNull(),
    outcome: text("outcome", { enum: OUTCOMES }).notNull(),
    calls: integer("calls").notNull(),
    totalMs: integer("total_ms").notNull(),
    maxMs: integer("max_ms").notNull(),
    firstId: text("first_id").notNull(),
    lastId: text("last_id").notNull(),
  },
  ({ span, start, workspaceId, serverName, toolName, outcome }) => [
    primaryKey({ columns: [span, start, workspaceId, serverName, toolName, outcome] }),
  ],
);
