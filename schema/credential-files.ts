import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

/** Kept apart from an agent's other files, so that nothing that lists, reads or exports those can reach one. */
export const credentialFiles = sqliteTable(
  "credential_files",
  {
    workspaceId: workspaceId(),
    agentId: agentId(),
    path: text("path").notNull(),
    sealed: text("sealed").notNull(),
    size: integer("size").notNull(),
    updatedAt: integer("updated_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.agentId, table.path] })],
);
