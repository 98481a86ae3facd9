import { z } from "zod";
import type { ClientProfile } from "../../schema/oauth.ts";
import { destinationOf, isSafeRedirect } from "./redirects.ts";
import { refusal } from "./refusal.ts";

export const SECRET_METHODS = ["client_secret_basic", "client_secret_post"];
export const KEY_METHOD = "private_key_jwt";
export const AUTH_METHODS = ["none", ...SECRET_METHODS, KEY_METHOD];

const MAX_NAME_LENGTH = 100;
/** Control characters, and those that would turn the text around a name on the consent page. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}]/gu;

const redirectUri = z
  .string()
  .max(1000)
  .refine(isSafeRedirect, "Use https, a loopback address or an app's own scheme, with no fragment");

const metadata = z.object({
  client_name: z.string().nullish(),
  redirect_uris: z.tuple([redirectUri], redirectUri).refine((uris) => uris.length <= 20, "Give 20 at most"),
  token_endpoint_auth_method: z.string().nullish(),
  token_endpoint_auth_methods_supported: z.array(z.string()).nullish(),
  jwks_uri: z.url().max(1000).nullish(),
  jwks: z.object({ keys: z.array(z.record(z.string(), z.unknown())) }).nullish(),
});

/** Reads a registration or a metadata document. Of the methods that it names, those in `usable` are kept. */
export function readProfile(given: unknown, usable: string[], defaultMethod: string): ClientProfile {
  const { data, error } = metadata.safeParse(given);
  if (!data) {
    const problems = error.issues.map(({ path, message }) => `${path.join(".") || "metadata"}: ${message}`);
    const code =
      error.issues[0]?.path[0] === "redirect_uris" ? "invalid_redirect_uri" : "invalid_client_metadata";
    throw refusal(code, problems.slice(0, 3).join("; "));
  }
  const named = [
    data.token_endpoint_auth_method ?? defaultMethod,
    ...(data.token_endpoint_auth_methods_supported ?? []),
  ];
  const hasKeys = data.jwks || data.jwks_uri;
  const methods = [...new Set(named)].filter(
    (method) => usable.includes(method) && (hasKeys || method !== KEY_METHOD),
  );
  if (methods.length === 0) {
    throw refusal(
      "invalid_client_metadata",
      `token_endpoint_auth_method must be one of ${usable.join(", ")}. The last needs jwks or jwks_uri.`,
    );
  }
  const name = data.client_name?.replace(UNPRINTABLE, "").trim() || destinationOf(data.redirect_uris[0]);
  return {
    name: name.slice(0, MAX_NAME_LENGTH),
    redirectUris: data.redirect_uris,
    methods,
    jwksUri: data.jwks_uri ?? undefined,
    jwks: data.jwks ?? undefined,
  };
}
