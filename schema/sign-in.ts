import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { userId, workspaceId } from "./access.ts";

export const browserSessions = sqliteTable(
  "browser_sessions",
  {
    digest: text("digest").primaryKey(),
    workspaceId: workspaceId(),
    userId: userId(),
    method: text("method", { enum: ["email", "sso", "admin-key"] }).notNull(),
    /** The address that was proved, as opposed to the user's, which an admin can type. The admin key proves none. */
    email: text("email"),
    expiresAt: integer("expires_at").notNull(),
  },
  (table) => [
    index("browser_sessions_user").on(table.userId),
    index("browser_sessions_expiry").on(table.expiresAt),
  ],
);
