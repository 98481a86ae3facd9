import { digest } from "../ids.ts";

/** Leaves room for the prefix that clients add within their own limits of 60 to 64 characters. */
const MAX_NAME_LENGTH = 48;
const HASH_LENGTH = 8;
const STEM_LENGTH = MAX_NAME_LENGTH - HASH_LENGTH - 1;
/** When a name must be shortened, the server's part gives way down to this length before the tool's does. */
const MIN_SERVER_LENGTH = 12;
const SAFE = /^[A-Za-z0-9_-]+$/;

/**
 * The name of a server's tool or prompt on `/mcp`. It depends on nothing but the two names, unless it is `taken`,
 * which a server can bring about only by naming one tool after another's hash.
 */
export function publishedName(
  server: string,
  name: string,
  taken?: Pick<ReadonlySet<string>, "has">,
): string {
  const plain = `${server}__${name}`;
  if (SAFE.test(plain) && plain.length <= MAX_NAME_LENGTH && !taken?.has(plain)) return plain;

  const safeName = name.replace(/[^A-Za-z0-9_-]/g, "_");
  const room = Math.max(MIN_SERVER_LENGTH, STEM_LENGTH - 2 - safeName.length);
  // A shortened server name gets a single underscore, so that it cannot pass for another server's.
  const stem =
    server.length <= room
      ? `${server}__${safeName}`
      : `${server.slice(0, room)}_${safeName.replace(/^_+/, "")}`;
  for (let attempt = 0; ; attempt += 1) {
    const hash = digest(JSON.stringify([server, name, attempt])).slice(0, HASH_LENGTH);
    const candidate = `${stem.slice(0, STEM_LENGTH)}_${hash}`;
    if (!taken?.has(candidate)) return candidate;
  }
}
