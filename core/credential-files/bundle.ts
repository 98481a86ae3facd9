// A bundle is a compact JWE, so that any JOSE library can open it with the workspace's key.
import { randomBytes } from "node:crypto";
import { eq } from "drizzle-orm";
import { jwtDecrypt } from "jose/jwt/decrypt";
import { EncryptJWT } from "jose/jwt/encrypt";
import { preferences } from "../../schema/access.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { bytesOf, type Folder } from "../folders/folder.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { seal, unseal } from "../vault/seal.ts";
import { BUNDLE_FILE, credentialPath } from "./paths.ts";

const BUNDLE_KEY = "credential_bundle_key";

/** In hex. It is random, so it tells nothing of PATCHBAY_SECRET and bundles outlast a rotation of that. */
export async function bundleKey({ platform, store, caller }: Context): Promise<string> {
  const subject = `${BUNDLE_KEY} ${caller.workspace.id}`;
  const fresh = await seal(platform.settings, subject, randomBytes(32).toString("hex"));
  const [, [kept]] = await batch(everyWorkspace(platform), [
    store.insert(preferences, { name: BUNDLE_KEY, value: fresh }).onConflictDoNothing(),
    store.select(preferences, eq(preferences.name, BUNDLE_KEY)),
  ]);
  return unseal(platform.settings, subject, kept?.value ?? fresh);
}

export async function closeBundle(files: Folder, key: string): Promise<Uint8Array> {
  const encoded = Object.fromEntries([...files].map(([path, bytes]) => [path, bytes.toBase64()]));
  const bundle = new EncryptJWT({ files: encoded }).setProtectedHeader({ alg: "dir", enc: "A256GCM" });
  return bytesOf(await bundle.setIssuedAt().encrypt(Uint8Array.fromHex(key)));
}

export async function openBundle(bundle: Uint8Array, key: string): Promise<Folder> {
  let files: [string, Uint8Array][];
  try {
    const text = new TextDecoder().decode(bundle).trim();
    const { payload } = await jwtDecrypt<{ files: Record<string, string> }>(text, Uint8Array.fromHex(key));
    files = Object.entries(payload.files).map(([path, base64]) => [path, Uint8Array.fromBase64(base64)]);
  } catch {
    throw new Failure(
      "credential_unusable",
      `${BUNDLE_FILE} is damaged, or was made with another key. For another workspace's, give its encryption_key.`,
    );
  }
  return new Map(files.map(([path, bytes]) => [credentialPath(path, BUNDLE_FILE), bytes]));
}
