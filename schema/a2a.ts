import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";
import { EXECUTION_STATUSES, executions } from "./executions.ts";
import { tally } from "./tallies.ts";

/** The agents that have a public card and take tasks. */
export const a2aExposures = sqliteTable("a2a_exposures", {
  agentId: agentId().primaryKey(),
  workspaceId: workspaceId(),
});

/** Once an agent has any of these, nobody else may send it tasks. */
export const a2aAllowlist = sqliteTable(
  "a2a_allowlist",
  { workspaceId: workspaceId(), agentId: agentId(), email: text("email").notNull() },
  (table) => [primaryKey({ columns: [table.agentId, table.email] })],
);

/** What the protocol knows of an execution that came in as a task. */
export const a2aTasks = sqliteTable(
  "a2a_tasks",
  {
    id: text("id")
      .primaryKey()
      .references(() => executions.id, { onDelete: "cascade" }),
    workspaceId: workspaceId(),
    /** A digest of the caller and the agent. */
    holder: text("holder").notNull(),
    contextId: text("context_id").notNull(),
    messageId: text("message_id").notNull(),
    /** Triggers copy these two from the execution, so that they can be indexed by holder. */
    status: text("status", { enum: EXECUTION_STATUSES }).notNull().default("queued"),
    changedAt: integer("changed_at").notNull().default(0),
  },
  (table) => [
    uniqueIndex("a2a_tasks_message").on(table.holder, table.messageId),
    index("a2a_tasks_status").on(table.holder, table.status, table.id),
    index("a2a_tasks_context").on(table.holder, table.contextId, table.status, table.id),
    index("a2a_tasks_changed").on(table.holder, table.changedAt),
  ],
);

/** How many tasks a holder has in each state, by the day that they last changed. */
export const a2aTallies = sqliteTable(
  "a2a_tallies",
  {
    ...tally(),
    holder: text("holder").notNull(),
    /** Each task is counted in its context, and again under the empty name. */
    contextId: text("context_id").notNull(),
    status: text("status", { enum: EXECUTION_STATUSES }).notNull(),
    /** No task that is counted here has a lower id. */
    firstId: text("first_id").notNull(),
  },
  (table) => [primaryKey({ columns: [table.holder, table.contextId, table.day, table.status] })],
);

/** The remote agents that a workspace's own may call. */
export const a2aEndpoints = sqliteTable(
  "a2a_endpoints",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    name: text("name").notNull(),
    url: text("url").notNull(),
    origin: text("origin").notNull(),
    /** The bearer token, sealed for this name and origin. */
    sealed: text("sealed"),
  },
  (table) => [uniqueIndex("a2a_endpoints_name").on(table.workspaceId, table.name)],
);
