import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";
import { blobId } from "./blobs.ts";

export const DISPLAY_HINTS = ["table", "kpi", "markdown", "timeline", "json"] as const;

export const reports = sqliteTable(
  "reports",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    agentId: agentId(),
    type: text("type").notNull(),
    title: text("title").notNull(),
    displayHint: text("display_hint", { enum: DISPLAY_HINTS }),
    schemaVersion: integer("schema_version").notNull(),
    periodStart: text("period_start"),
    periodEnd: text("period_end"),
    /** Who sees it besides the agent's owner and the admins. */
    addressee: text("addressee"),
    executionId: text("execution_id"),
    /** The payload, which can be larger than a row. */
    blobId: blobId(),
    createdAt: integer("created_at").notNull(),
  },
  (table) => [
    index("reports_workspace").on(table.workspaceId, table.id),
    index("reports_agent").on(table.agentId, table.workspaceId, table.id),
    index("reports_addressee").on(table.addressee, table.agentId, table.workspaceId, table.id),
    index("reports_age").on(table.createdAt),
    index("reports_blob").on(table.blobId),
  ],
);
