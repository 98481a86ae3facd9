import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";

/** Which server gave a caller a link to a URI that no server lists, so that reading it leads back there. */
export const resourceLinks = sqliteTable(
  "resource_links",
  {
    workspaceId: workspaceId(),
    callerId: text("caller_id").notNull(),
    /** A link can hold a secret, so only its digest is kept. */
    uriDigest: text("uri_digest").notNull(),
    serverId: text("server_id").notNull(),
    linkedAt: integer("linked_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspaceId, table.callerId, table.uriDigest] }),
    index("resource_links_age").on(table.workspaceId, table.linkedAt),
  ],
);
