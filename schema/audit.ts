import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const OUTCOMES = ["success", "error", "timeout", "denied", "cancelled", "running", "unknown"] as const;

/** One row a call. Names are copied in and nothing is a foreign key, so history outlives what it mentions. */
export const calls = sqliteTable("calls", {
  id: text("id").primaryKey(),
  workspaceId: text("workspace_id").notNull(),
  calledAt: integer("called_at").notNull(),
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
  argumentsJson: text("arguments_json").notNull(),
  resultSummary: text("result_summary"),
  outcome: text("outcome", { enum: OUTCOMES }).notNull(),
  errorMessage: text("error_message"),
});
