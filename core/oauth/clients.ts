import { desc, eq, isNull, sql } from "drizzle-orm";
import { oauthClients } from "../../schema/oauth.ts";
import { toFailure } from "../failure.ts";
import { digest, newId, newToken } from "../ids.ts";
import { asObject, type JsonObject } from "../json.ts";
import type { Platform } from "../platform.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { fetchDocument } from "./documents.ts";
import { AUTH_METHODS, KEY_METHOD, readProfile, SECRET_METHODS } from "./profile.ts";
import { refusal } from "./refusal.ts";

export type Client = typeof oauthClients.$inferSelect;

export const GRANT_TYPES = ["authorization_code", "refresh_token"];
/** Anyone can register, so clients that nobody has approved make room for newer ones. */
const MAX_UNAPPROVED = 5000;
const DOCUMENT_FRESH_MS = 10 * 60_000;

async function keep(
  platform: Platform,
  row: Pick<Client, "id" | "profile" | "secretDigest">,
): Promise<Client> {
  const database = everyWorkspace(platform);
  const set = { profile: row.profile, seenAt: Date.now() };
  const surplus = database
    .select({ rowid: sql`rowid` })
    .from(oauthClients)
    .where(isNull(oauthClients.approvedAt))
    .orderBy(desc(oauthClients.seenAt))
    .limit(10)
    .offset(MAX_UNAPPROVED);
  const [[client]] = await batch(database, [
    database
      .insert(oauthClients)
      .values({ ...row, ...set })
      .onConflictDoUpdate({ target: oauthClients.id, set })
      .returning(),
    database.delete(oauthClients).where(sql`rowid in ${surplus}`),
  ]);
  return client as Client;
}

/** Dynamic registration (RFC 7591). */
export async function registerClient(platform: Platform, metadata: unknown): Promise<JsonObject> {
  const profile = readProfile(metadata, AUTH_METHODS, "client_secret_basic");
  const [method = ""] = profile.methods;
  const secret = SECRET_METHODS.includes(method) ? newToken("patchbay_client_") : undefined;
  const { id, seenAt } = await keep(platform, {
    id: newId(),
    profile: { ...profile, methods: secret ? SECRET_METHODS : [method] },
    secretDigest: secret ? digest(secret) : null,
  });
  return {
    client_id: id,
    client_id_issued_at: Math.floor(seenAt / 1000),
    ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
    client_name: profile.name,
    redirect_uris: profile.redirectUris,
    token_endpoint_auth_method: method,
    grant_types: GRANT_TYPES,
    response_types: ["code"],
    jwks_uri: profile.jwksUri,
    jwks: profile.jwks,
  };
}

/** The host that vouches for a client whose id is the URL of its metadata document. */
export function publisherOf(clientId: string): string | undefined {
  return URL.parse(clientId)?.host;
}

async function readDocument(platform: Platform, id: string): Promise<Client> {
  const { href, origin, pathname, search } = new URL(id);
  if (id !== href || id !== origin + pathname + search || pathname === "/" || id.length > 1000)
    throw refusal("invalid_client", "A client_id that is a URL needs a plain path, and no user or fragment.");
  const document = await fetchDocument(platform.settings, id);
  if (asObject(document).client_id !== id)
    throw refusal("invalid_client", `The document ${id} does not give that address as its client_id.`);
  return keep(platform, {
    id,
    profile: readProfile(document, ["none", KEY_METHOD], "none"),
    secretDigest: null,
  });
}

/** A registered client, or one that its metadata document describes. */
export async function findClient(platform: Platform, id: string): Promise<Client> {
  const known = await everyWorkspace(platform)
    .select()
    .from(oauthClients)
    .where(eq(oauthClients.id, id))
    .get();
  if (!publisherOf(id)) {
    if (known) return known;
    throw refusal(
      "invalid_client",
      "This client is not registered. Remove Patchbay from it, and add it again.",
    );
  }
  if (known && Date.now() - known.seenAt < DOCUMENT_FRESH_MS) return known;
  return readDocument(platform, id).catch((error) => {
    // An outage at the publisher must not sign everyone out. A document that is withdrawn does.
    if (known && toFailure(error).code === "unavailable") return known;
    throw error;
  });
}
