import { integer, real, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";

/** From the strictest down, which is how rules of one priority are tried. */
export const EFFECTS = ["deny", "ask", "allow"] as const;
export const WINDOWS = ["second", "minute", "hour", "day", "month"] as const;
export const DIMENSIONS = ["key", "person", "agent", "server", "tool"] as const;

/** Unlike grants, these hold names: a server that is removed and registered again must not shed its restrictions. */
const restriction = () => ({
  id: text("id").primaryKey(),
  workspaceId: workspaceId(),
  name: text("name").notNull(),
  description: text("description"),
  enabled: integer("enabled", { mode: "boolean" }).notNull(),
  tools: text("tools", { mode: "json" }).$type<string[]>().notNull(),
  callers: text("callers", { mode: "json" }).$type<string[]>().notNull(),
});

export const rules = sqliteTable(
  "rules",
  {
    ...restriction(),
    effect: text("effect", { enum: EFFECTS }).notNull(),
    /** In CEL. Without one, the rule decides every call that it covers. */
    when: text("condition"),
    priority: integer("priority").notNull(),
    approvalMinutes: integer("approval_minutes").notNull(),
  },
  (table) => [uniqueIndex("rules_name").on(table.workspaceId, table.name)],
);

/** What has been used of a limit is not here, but in the workspace's meter. */
export const limits = sqliteTable(
  "limits",
  {
    ...restriction(),
    per: text("per", { mode: "json" }).$type<(typeof DIMENSIONS)[number][]>().notNull(),
    window: text("period", { enum: WINDOWS }).notNull(),
    maxCalls: integer("max_calls"),
    maxCostUsd: real("max_cost_usd"),
    callCostUsd: real("call_cost_usd"),
  },
  (table) => [uniqueIndex("limits_name").on(table.workspaceId, table.name)],
);
