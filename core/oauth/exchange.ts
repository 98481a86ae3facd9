import { createHash } from "node:crypto";
import { and, eq, exists, gt, isNull, or, sql } from "drizzle-orm";
import { oauthAuthorizations, oauthTokens } from "../../schema/oauth.ts";
import { authorOf } from "../access/person.ts";
import type { JsonObject } from "../json.ts";
import type { Platform } from "../platform.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { audienceOf } from "./audience.ts";
import { authenticateClient, type ClientRequest } from "./authenticate.ts";
import { GRANT_TYPES } from "./clients.ts";
import { refusal } from "./refusal.ts";
import { disconnect } from "./revoke.ts";
import { type Found, findToken, LIFETIMES_MS, mint } from "./tokens.ts";

/** Two windows of one client refresh with the same token, seconds apart. Each gets tokens of its own. */
const GRACE_MS = 60_000;

/** Spends a code or refresh token for new tokens. One that comes back after its grace has been copied. */
async function spend(platform: Platform, { token, authorization, caller }: Found): Promise<JsonObject> {
  const database = everyWorkspace(platform);
  const now = Date.now();
  const access = mint("access", authorization.id);
  const refresh = mint("refresh", authorization.id);
  const isThis = eq(oauthTokens.digest, token.digest);
  const inGrace = token.kind === "refresh" ? gt(oauthTokens.spentAt, now - GRACE_MS) : undefined;
  const spendable = database
    .select()
    .from(oauthTokens)
    .where(and(isThis, or(isNull(oauthTokens.spentAt), inGrace)));
  const replayed = refusal(
    "invalid_grant",
    "This code or token was used before, so its access has ended. Sign in again.",
  );
  const renewal = { connectedAt: authorization.connectedAt ?? now, expiresAt: refresh.row.expiresAt };
  const writes = [
    database
      .update(oauthTokens)
      .set({ spentAt: sql`coalesce(${oauthTokens.spentAt}, ${now})` })
      .where(isThis),
    database.insert(oauthTokens).values([access.row, refresh.row]),
    database.update(oauthAuthorizations).set(renewal).where(eq(oauthAuthorizations.id, authorization.id)),
  ];
  try {
    await batch(database, writes, [{ holds: exists(spendable), failure: replayed }]);
  } catch (error) {
    if (error === replayed)
      await disconnect(authorOf(platform, caller), authorization, "A spent token was used again");
    throw error;
  }
  return {
    token_type: "Bearer",
    access_token: access.secret,
    expires_in: LIFETIMES_MS.access / 1000,
    refresh_token: refresh.secret,
  };
}

function checkCode({ authorization }: Found, { parameters }: ClientRequest): void {
  const { code_verifier = "", redirect_uri = authorization.redirectUri } = parameters;
  if (createHash("sha256").update(code_verifier).digest("base64url") !== authorization.codeChallenge)
    throw refusal("invalid_grant", "The code_verifier does not match the code_challenge.");
  if (redirect_uri !== authorization.redirectUri)
    throw refusal("invalid_grant", "The redirect_uri is not the one that the code was sent to.");
}

/** The token endpoint. */
export async function exchange(platform: Platform, request: ClientRequest): Promise<JsonObject> {
  const { grant_type = "", resource } = request.parameters;
  if (!GRANT_TYPES.includes(grant_type))
    throw refusal("unsupported_grant_type", `The grant_type must be ${GRANT_TYPES.join(" or ")}.`);
  const [name, kind] =
    grant_type === "refresh_token" ? [grant_type, "refresh" as const] : ["code", "code" as const];
  const secret = request.parameters[name];
  if (!secret) throw refusal("invalid_request", `Give the ${name}.`);

  // The token is found first, so that nobody without one can make Patchbay fetch a client's documents.
  const found = await findToken(platform, secret, kind);
  if (!found || found.token.expiresAt <= Date.now())
    throw refusal("invalid_grant", `This ${name} is unknown, expired or revoked. Sign in again.`);
  const { clientId, audience } = found.authorization;
  await authenticateClient(platform, clientId, request);
  if (kind === "code") checkCode(found, request);
  if (resource && audienceOf(request.issuer, resource).path !== audience)
    throw refusal("invalid_target", `The consent was for ${request.issuer}${audience} only.`);
  return spend(platform, found);
}
