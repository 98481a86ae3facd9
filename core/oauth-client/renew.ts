import { OAuthError, refreshAuthorization } from "@modelcontextprotocol/client";
import { eq } from "drizzle-orm";
import { connections } from "../../schema/connections.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import { maskOf } from "../upstream/mask.ts";
import { type Upstream, upstreamFailure } from "../upstream/upstream.ts";
import { oauthFailure, oauthFetch } from "./fetch.ts";
import { revokeTokens } from "./revoke.ts";
import { amend, notConnected, setStanding } from "./standing.ts";
import { type Connection, noSecret, openSecret, type SealedSecret, sealSecret, secretsIn } from "./tokens.ts";

/** How long a token without a lifetime is assumed to be good, by someone whose older one was refused. */
const NEW_FOR_MS = 60_000;

/** The answers that mean "never again". Anything else may pass, and must not cost anyone a sign-in. */
const DEFINITE = new Set<string>([
  "invalid_grant",
  "invalid_client",
  "unauthorized_client",
  "access_denied",
  // GitHub's and Slack's words for `invalid_grant`.
  "bad_refresh_token",
  "invalid_refresh_token",
]);

/** Holds new tokens until the database has them: the refresh token that bought them may be good only once. */
export interface Pocket {
  get(edition: string): SealedSecret | undefined;
  put(edition: string, successor: SealedSecret): void;
  delete(edition: string): void;
}

async function refresh(platform: Platform, server: Upstream, connection: Connection): Promise<SealedSecret> {
  const secret = await openSecret(platform.settings, connection);
  const giveUp = async (reason: string, values?: SealedSecret): Promise<never> => {
    await setStanding(platform, server.name, connection, { ...values, status: "needs_reconnect", reason });
    throw new Failure("not_connected", reason);
  };
  if (!secret || !("tokens" in secret) || !secret.tokens.refresh_token) {
    return giveUp(upstreamFailure(server, "not_connected", "refused the account's token.").message);
  }
  try {
    const tokens = await refreshAuthorization(secret.authority.issuer, {
      metadata: secret.authority,
      clientInformation: secret.client,
      refreshToken: secret.tokens.refresh_token,
      resource: secret.resource,
      fetchFn: oauthFetch(server),
    });
    const refresh_token = tokens.refresh_token || secret.tokens.refresh_token;
    return await sealSecret(platform.settings, connection.id, {
      ...secret,
      tokens: { ...tokens, refresh_token },
    });
  } catch (error) {
    const failed = (predicate: string): Failure =>
      oauthFailure({ ...server, mask: maskOf(secretsIn(secret)) }, predicate, error);
    if (error instanceof OAuthError && DEFINITE.has(error.code)) {
      return giveUp(failed("refused to renew the sign-in").message, noSecret());
    }
    throw failed("could not renew the account's token just now, so try again shortly");
  }
}

/**
 * Replaces the `stale` edition of a connection's tokens, unless that has been done. Its caller runs it once at a
 * time. It moves no version: an isolate that still holds the old token finds out when that falls due.
 */
export async function renewTokens(
  platform: Platform,
  server: Upstream,
  stale: Pick<Connection, "id" | "edition">,
  pocket: Pocket,
): Promise<Connection> {
  const query = everyWorkspace(platform).select().from(connections);
  const connection = await query.where(eq(connections.id, stale.id)).get();
  if (!connection?.sealed) throw notConnected(server.name, connection);
  const { edition, issuedAt, renewAt, expiresAt, status } = connection;
  // A token that was refused is only kept from running out, in case its server comes round.
  if (status !== "connected" && !(renewAt && renewAt <= Date.now()))
    throw notConnected(server.name, connection);
  if (edition !== stale.edition && Date.now() < (expiresAt ?? issuedAt + NEW_FOR_MS)) return connection;

  const successor = pocket.get(edition) ?? (await refresh(platform, server, connection));
  pocket.put(edition, successor);
  const [saved] = await amend(platform, connection, successor).returning();
  pocket.delete(edition);
  if (saved) return saved;
  // Someone reconnected or disconnected meanwhile, and that stands. Disconnect could not revoke what it never saw.
  return renewTokens(platform, server, stale, pocket).catch(async (error) => {
    await revokeTokens(platform.settings, [{ ...connection, ...successor }]);
    throw error;
  });
}
