import { hkdfSync } from "node:crypto";
import { decodeProtectedHeader } from "jose/decode/protected_header";
import { jwtDecrypt } from "jose/jwt/decrypt";
import { EncryptJWT } from "jose/jwt/encrypt";
import { Failure } from "../failure.ts";
import { listSetting, type Settings } from "../settings.ts";

function keyOf(secret: string): { id: string; bytes: Uint8Array } {
  const derived = Buffer.from(hkdfSync("sha256", secret, "", "patchbay vault", 36));
  return { id: derived.toString("hex", 32), bytes: derived.subarray(0, 32) };
}

/** Encrypts a value under `PATCHBAY_SECRET`. It opens only for the same `subject`, so it cannot be moved to another row. */
export function seal(settings: Settings, subject: string, value: unknown): Promise<string> {
  const key = keyOf(settings.PATCHBAY_SECRET);
  return new EncryptJWT({ value })
    .setSubject(subject)
    .setProtectedHeader({ alg: "dir", enc: "A256GCM", kid: key.id })
    .encrypt(key.bytes);
}

export async function unseal<Value>(settings: Settings, subject: string, sealed: string): Promise<Value> {
  const { kid } = decodeProtectedHeader(sealed);
  const secrets = [settings.PATCHBAY_SECRET, ...listSetting(settings, "PATCHBAY_PREVIOUS_SECRETS")];
  const key = secrets.map(keyOf).find(({ id }) => id === kid);
  if (!key) {
    throw new Failure(
      "credential_unusable",
      "The credential was stored under another PATCHBAY_SECRET. Add that one to PATCHBAY_PREVIOUS_SECRETS, or enter the credential again.",
    );
  }
  const { payload } = await jwtDecrypt<{ value: Value }>(sealed, key.bytes, { subject });
  return payload.value;
}
