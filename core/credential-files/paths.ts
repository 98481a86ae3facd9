import { invalidField } from "../failure.ts";
import { CREDENTIAL_PATH } from "../files/secret-paths.ts";
import { filePath } from "../folders/folder.ts";

export const BUNDLE_FILE = ".credentials.enc";

export function credentialPath(written: string, field: string): string {
  const { data: path } = filePath.safeParse(written);
  if (path && CREDENTIAL_PATH.test(path)) return path;
  // The path is not quoted: someone who swaps the two sides would find their secret in the audit.
  throw invalidField(
    field,
    "Each path must be .env, .mcp.json, .kube/config, .ssh/id_*, under .config/gcloud/, or a relative one that ends in .pem, .key, .crt, .p12 or .pfx",
  );
}
