import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";
import { blobId } from "./blobs.ts";

export const agentFiles = sqliteTable(
  "agent_files",
  {
    workspaceId: workspaceId(),
    agentId: agentId(),
    path: text("path").notNull(),
    blobId: blobId(),
    size: integer("size").notNull(),
    updatedAt: integer("updated_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.agentId, table.path] }),
    index("agent_files_blob").on(table.blobId),
  ],
);
