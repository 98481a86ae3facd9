import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";

/** The operator workspace, whose admins run the instance. Its id and its name are the same. */
export const OPERATOR_WORKSPACE = "default";
/** The owner of the operator workspace, for whom `PATCHBAY_ADMIN_KEY` speaks. */
export const FIRST_ADMIN = "first-admin";
export const ROLES = ["member", "admin", "owner"] as const;

/** What one grant gives. It holds the server's id, so a later server of the same name inherits nothing. */
export interface Grant {
  serverId: string;
  group: "read" | "write" | null;
  /** Tools given one by one, under the names that their server uses. */
  tools: string[];
}

export const workspaces = sqliteTable("workspaces", {
  id: text("id").primaryKey(),
  name: text("name").notNull().unique(),
  /** Moves when a caller's identity or grants change. */
  accessVersion: integer("access_version").notNull().default(0),
  /** Moves when the servers, their tools or their credentials change. */
  directoryVersion: integer("directory_version").notNull().default(0),
  createdAt: integer("created_at").notNull(),
});

export const workspaceId = () =>
  text("workspace_id")
    .notNull()
    .references(() => workspaces.id);

export const users = sqliteTable(
  "users",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    /** Only the first admin can be without one. */
    email: text("email"),
    name: text("name"),
    role: text("role", { enum: ROLES }).notNull(),
    grants: text("grants", { mode: "json" }).$type<Grant[]>().notNull(),
    createdAt: integer("created_at").notNull(),
    invitedAt: integer("invited_at"),
    signedInAt: integer("signed_in_at"),
  },
  (table) => [
    uniqueIndex("users_email").on(table.email, table.workspaceId),
    index("users_workspace").on(table.workspaceId, table.id),
  ],
);

/** Whatever refers to a person this way goes when they do. */
export const userId = () =>
  text("user_id")
    .notNull()
    .references(() => users.id, { onDelete: "cascade" });

export const groups = sqliteTable(
  "groups",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    name: text("name").notNull(),
    description: text("description"),
    grants: text("grants", { mode: "json" }).$type<Grant[]>().notNull(),
    createdAt: integer("created_at").notNull(),
  },
  (table) => [uniqueIndex("groups_name").on(table.workspaceId, table.name)],
);

export const groupMembers = sqliteTable(
  "group_members",
  {
    workspaceId: workspaceId(),
    groupId: text("group_id")
      .notNull()
      .references(() => groups.id, { onDelete: "cascade" }),
    userId: userId(),
    /** Single sign-on takes away only the memberships that it gave. */
    source: text("source", { enum: ["admin", "sso"] }).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.userId, table.groupId] }),
    index("group_members_group").on(table.groupId),
  ],
);

export const keys = sqliteTable(
  "keys",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    userId: userId(),
    name: text("name").notNull(),
    description: text("description"),
    scope: text("scope", { enum: ["user", "ops", "portal_delegate"] }).notNull(),
    digest: text("digest").notNull().unique(),
    /** The start of the key, enough to recognise it by. */
    prefix: text("prefix").notNull(),
    /** Null means all that the owner holds. */
    grants: text("grants", { mode: "json" }).$type<Grant[]>(),
    createdAt: integer("created_at").notNull(),
    expiresAt: integer("expires_at"),
    revokedAt: integer("revoked_at"),
    lastUsedAt: integer("last_used_at"),
  },
  (table) => [
    index("keys_workspace").on(table.workspaceId, table.id),
    index("keys_live").on(table.workspaceId, table.expiresAt).where(sql`revoked_at is null`),
    index("keys_user").on(table.userId, table.id),
  ],
);

export const preferences = sqliteTable(
  "preferences",
  { workspaceId: workspaceId(), name: text("name").notNull(), value: text("value").notNull() },
  (table) => [primaryKey({ columns: [table.workspaceId, table.name] })],
);
