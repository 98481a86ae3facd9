import { z } from "zod";
import { type OAuthSettings, PERSONAL_KINDS } from "../../schema/registry.ts";
import { invalidField } from "../failure.ts";
import type { Settings } from "../settings.ts";
import { seal } from "../vault/seal.ts";
import type { Registration } from "./servers.ts";

const printable = z
  .string()
  .trim()
  .regex(/^[ -~]{1,2000}$/, "Use up to 2,000 ASCII characters, on one line");

const overrides = {
  client_id: printable.optional().describe("For a vendor that does not let clients register themselves"),
  scopes: z
    .array(z.string().regex(/^[!#-[\]-~]{1,200}$/, "Give one scope an item, without spaces or quotes"))
    .max(100)
    .optional()
    .describe("Asked for in place of those that the server advertises"),
  resource: z
    .union([printable, z.literal(false)])
    .optional()
    .describe("Sent in place of the advertised resource. False sends none"),
};

export const personalKind = z.enum(PERSONAL_KINDS);

export const accountFields = {
  personal: personalKind
    .nullish()
    .describe("Each person connects an account of their own, by OAuth or with a fixed token"),
  oauth: z
    .strictObject({
      ...overrides,
      client_secret: printable.nullish().describe("Left out, it stays for as long as the client id does"),
    })
    .nullish()
    .describe("Replaces the server's OAuth settings. Most servers need none"),
};

export const oauthView = z.object({ ...overrides, has_client_secret: z.boolean() });

export function describeOAuth(oauth: OAuthSettings | null): z.input<typeof oauthView> | null {
  if (!oauth) return null;
  const { clientId, sealedSecret, scopes, resource } = oauth;
  return { client_id: clientId, has_client_secret: sealedSecret !== undefined, scopes, resource };
}

export const clientSecretSubject = (serverId: string): string => `${serverId} client secret`;

/** The OAuth settings to store. A secret follows neither another client id nor a server that `moves` to another origin. */
export async function storedOAuth(
  settings: Settings,
  before: Pick<Registration, "id" | "oauth">,
  given: z.output<typeof accountFields.oauth>,
  moves = false,
): Promise<OAuthSettings | null> {
  if (given === null) return null;
  const kept = before.oauth;
  const staysSecret = given?.client_secret === undefined && (!given || given.client_id === kept?.clientId);
  if (staysSecret && moves && kept?.sealedSecret) {
    throw invalidField(
      "oauth.client_secret",
      "Enter it again to move the server to another origin",
      "conflict",
    );
  }
  if (!given) return kept;
  const { client_id: clientId, client_secret: secret, scopes, resource } = given;
  if (secret && !clientId) throw invalidField("oauth.client_id", "A client secret needs its client id");
  if (staysSecret) return { ...kept, clientId, scopes, resource };
  const sealedSecret = secret ? await seal(settings, clientSecretSubject(before.id), secret) : undefined;
  return { clientId, sealedSecret, scopes, resource };
}
