import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { userId, workspaceId } from "./access.ts";

/** What Patchbay keeps of a client's registration or metadata document. */
export interface ClientProfile {
  name: string;
  redirectUris: string[];
  /** The ways in which it may authenticate at the token endpoint. */
  methods: string[];
  jwksUri?: string;
  jwks?: { keys: Record<string, unknown>[] };
}

/** Clients belong to no workspace, since they register before anyone has signed in. */
export const oauthClients = sqliteTable(
  "oauth_clients",
  {
    /** Made at registration, or the URL of the client's metadata document. */
    id: text("id").primaryKey(),
    profile: text("profile", { mode: "json" }).$type<ClientProfile>().notNull(),
    secretDigest: text("secret_digest"),
    /** When it registered, or its document was last fetched. */
    seenAt: integer("seen_at").notNull(),
    /** When a person last approved it. */
    approvedAt: integer("approved_at"),
  },
  (table) => [index("oauth_clients_age").on(table.approvedAt, table.seenAt)],
);

/** One approval of one client by one person. Each device has its own. */
export const oauthAuthorizations = sqliteTable(
  "oauth_authorizations",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    userId: userId(),
    clientId: text("client_id").notNull(),
    clientName: text("client_name").notNull(),
    redirectUri: text("redirect_uri").notNull(),
    codeChallenge: text("code_challenge").notNull(),
    /** The MCP path that its tokens are good for. */
    audience: text("audience").notNull(),
    /** Null until the code has been exchanged. */
    connectedAt: integer("connected_at"),
    lastUsedAt: integer("last_used_at"),
    /** When the last of its tokens expires. */
    expiresAt: integer("expires_at").notNull(),
  },
  (table) => [
    index("oauth_authorizations_workspace").on(table.workspaceId, table.id),
    index("oauth_authorizations_user").on(table.userId, table.id),
    index("oauth_authorizations_client").on(table.clientId),
    index("oauth_authorizations_expiry").on(table.expiresAt),
  ],
);

export const oauthTokens = sqliteTable(
  "oauth_tokens",
  {
    digest: text("digest").primaryKey(),
    authorizationId: text("authorization_id")
      .notNull()
      .references(() => oauthAuthorizations.id, { onDelete: "cascade" }),
    kind: text("kind", { enum: ["code", "access", "refresh"] }).notNull(),
    /** When a code or refresh token was first exchanged. The row stays, so that a replay is noticed. */
    spentAt: integer("spent_at"),
    expiresAt: integer("expires_at").notNull(),
  },
  (table) => [
    index("oauth_tokens_authorization").on(table.authorizationId),
    index("oauth_tokens_expiry").on(table.expiresAt),
  ],
);
