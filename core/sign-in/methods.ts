import type { browserSessions } from "../../schema/sign-in.ts";
import type { Settings } from "../settings.ts";

/** What someone has shown about themselves: an address, or with the admin key none. */
export type Proof = Pick<typeof browserSessions.$inferSelect, "method" | "email">;

export function isOffered(settings: Settings, method: Proof["method"]): boolean {
  if (method === "email") return settings.OIDC_ONLY !== "true";
  return method === "admin-key" || settings.OIDC_ISSUER !== undefined;
}

export function offersKeyless(settings: Settings): boolean {
  return settings.MCP_INLINE_AUTH_ENABLED === "true";
}
