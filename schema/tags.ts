import { index, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

export const agentTags = sqliteTable(
  "agent_tags",
  { workspaceId: workspaceId(), agentId: agentId(), tag: text("tag").notNull() },
  (table) => [
    primaryKey({ columns: [table.agentId, table.tag] }),
    index("agent_tags_tag").on(table.workspaceId, table.tag),
  ],
);
