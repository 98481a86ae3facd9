import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

/** A day's probes of agents' runtimes. */
export const probes = sqliteTable(
  "probes",
  {
    id: integer("id").primaryKey(),
    workspaceId: workspaceId(),
    agentId: agentId(),
    at: integer("at").notNull(),
    latencyMs: integer("latency_ms").notNull(),
    /** Null if the runtime answered. */
    error: text("error"),
  },
  (table) => [index("probes_agent").on(table.agentId), index("probes_age").on(table.at)],
);
