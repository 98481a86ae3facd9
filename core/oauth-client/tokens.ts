import type {
  AuthorizationServerMetadata,
  OAuthClientInformation,
  OAuthTokens,
} from "@modelcontextprotocol/client";
import type { connections } from "../../schema/connections.ts";
import { newId } from "../ids.ts";
import type { Settings } from "../settings.ts";
import { seal, unseal } from "../vault/seal.ts";

/** Longer than the time between two cron runs, so that one of them renews a token that no call does. */
const RENEW_AHEAD_MS = 10 * 60_000;

export type Connection = typeof connections.$inferSelect;
export type Authority = AuthorizationServerMetadata & { revocation_endpoint?: string };
export type Tokens = OAuthTokens;

/** Tokens, and all that it takes to renew or revoke them at the issuer that gave them. */
export interface Authorization {
  authority: Authority;
  client: OAuthClientInformation;
  resource: string | undefined;
  tokens: Tokens;
}

/** What a connection keeps sealed: the outcome of OAuth, or the fields of a person's fixed token. */
export type Secret = Authorization | { fields: Record<string, string> };

export type SealedSecret = Pick<Connection, "sealed" | "edition" | "issuedAt" | "renewAt" | "expiresAt">;

/** The one place, across all isolates, where a connection's tokens are renewed. */
export interface TokenKeeper {
  /** Returns the connection with newer tokens than the `stale` edition's, renewing them only if nobody else has. */
  renew(
    server: { name: string; url: string },
    stale: Pick<Connection, "id" | "edition">,
  ): Promise<Connection>;
}

export async function sealSecret(settings: Settings, id: string, secret: Secret): Promise<SealedSecret> {
  const tokens = "tokens" in secret ? secret.tokens : undefined;
  const lifetime = (tokens?.expires_in ?? 0) * 1000;
  // A token that is given no lifetime lasts until the server refuses it.
  const expiresAt = lifetime > 0 ? Math.floor(Date.now() + lifetime) : null;
  const ahead = Math.floor(Math.min(RENEW_AHEAD_MS, lifetime / 2));
  return {
    sealed: await seal(settings, id, secret),
    edition: newId(),
    issuedAt: Date.now(),
    renewAt: expiresAt && tokens?.refresh_token ? expiresAt - ahead : null,
    expiresAt,
  };
}

export function noSecret(): SealedSecret {
  return { sealed: null, edition: newId(), issuedAt: Date.now(), renewAt: null, expiresAt: null };
}

export async function openSecret(
  settings: Settings,
  { id, sealed }: Connection,
): Promise<Secret | undefined> {
  return sealed ? unseal<Secret>(settings, id, sealed) : undefined;
}

export function secretsIn({ tokens, client }: Authorization): string[] {
  return [tokens.access_token, tokens.refresh_token, client.client_secret].flatMap((secret) => secret ?? []);
}
