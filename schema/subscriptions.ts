import { index, integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

/** A Claude Max or Pro plan, by the token that `claude setup-token` prints. */
export const claudeSubscriptions = sqliteTable(
  "claude_subscriptions",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    name: text("name").notNull(),
    type: text("type", { enum: ["max", "pro"] }),
    rateLimitTier: text("rate_limit_tier"),
    registeredBy: text("registered_by").notNull(),
    sealed: text("sealed").notNull(),
    createdAt: integer("created_at").notNull(),
  },
  (table) => [uniqueIndex("claude_subscriptions_name").on(table.workspaceId, table.name)],
);

export const subscribedAgents = sqliteTable(
  "subscribed_agents",
  {
    workspaceId: workspaceId(),
    agentId: agentId().primaryKey(),
    subscriptionId: text("subscription_id")
      .notNull()
      .references(() => claudeSubscriptions.id, { onDelete: "cascade" }),
  },
  (table) => [index("subscribed_agents_subscription").on(table.subscriptionId)],
);
