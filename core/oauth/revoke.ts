import { eq } from "drizzle-orm";
import { oauthAuthorizations, oauthTokens } from "../../schema/oauth.ts";
import { authorOf } from "../access/person.ts";
import { type Author, applyChange, commit } from "../calls/commit.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import { authenticateClient, type ClientRequest } from "./authenticate.ts";
import { refusal } from "./refusal.ts";
import { type Authorization, findToken } from "./tokens.ts";

/** Ends an authorization with all its tokens. Once this returns, no new call gets through with any of them. */
export async function disconnect(
  author: Author,
  { id, clientId, clientName }: Authorization,
  reason: string,
): Promise<void> {
  await commit(author, {
    writes: [author.store.delete(oauthAuthorizations, eq(oauthAuthorizations.id, id))],
    outdates: "access",
    revokes: true,
    event: { action: "client.disconnected", target: clientName, details: { client_id: clientId, reason } },
  });
}

/** The revocation endpoint (RFC 7009). A refresh token takes its authorization along; an unknown one is no error. */
export async function revokeToken(platform: Platform, request: ClientRequest): Promise<void> {
  const secret = request.parameters.token;
  if (!secret) throw refusal("invalid_request", "Give the token to revoke.");
  const found = await findToken(platform, secret);
  if (!found) return;
  const { token, authorization, caller } = found;
  await authenticateClient(platform, authorization.clientId, request);
  if (token.kind !== "access")
    return disconnect(authorOf(platform, caller), authorization, "The client signed out");
  const remove = everyWorkspace(platform).delete(oauthTokens).where(eq(oauthTokens.digest, token.digest));
  await applyChange(platform, authorization.workspaceId, {
    writes: [remove],
    outdates: "access",
    revokes: true,
  });
}
