import { timingSafeEqual } from "node:crypto";
import { eq, sql } from "drizzle-orm";
import { FIRST_ADMIN, keys, OPERATOR_WORKSPACE } from "../../schema/access.ts";
import { Failure } from "../failure.ts";
import { digest } from "../ids.ts";
import type { Platform } from "../platform.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import type { Recognition } from "./identify.ts";
import { callerOf, selectPerson } from "./person.ts";

export const KEY_PREFIX = "patchbay_mcp_";
const ADMIN_KEY = { id: "admin-key", name: "PATCHBAY_ADMIN_KEY" };

const invalidKey = (): Failure =>
  new Failure(
    "unauthenticated",
    "This key is not valid: it is mistyped, revoked or deleted. Ask an admin for a new one.",
  );

async function recogniseAdminKey(platform: Platform): Promise<Recognition> {
  const person = await selectPerson(everyWorkspace(platform), FIRST_ADMIN, OPERATOR_WORKSPACE).get();
  const caller = person && callerOf(person);
  if (!person || !caller) throw invalidKey();
  return { caller: { ...caller, id: ADMIN_KEY.id, key: ADMIN_KEY }, workspace: person.workspace };
}

export async function recogniseKey(platform: Platform, token: string): Promise<Recognition> {
  const tokenDigest = digest(token);
  const adminDigest = digest(platform.settings.PATCHBAY_ADMIN_KEY);
  if (timingSafeEqual(Buffer.from(tokenDigest), Buffer.from(adminDigest))) return recogniseAdminKey(platform);
  if (!token.startsWith(KEY_PREFIX)) throw invalidKey();

  const database = everyWorkspace(platform);
  const isThisKey = eq(keys.digest, tokenDigest);
  const column = (of: typeof keys.userId | typeof keys.workspaceId) =>
    sql`${database.select({ of }).from(keys).where(isThisKey)}`;
  const [[key], [person]] = await batch(database, [
    database.select().from(keys).where(isThisKey),
    selectPerson(database, column(keys.userId), column(keys.workspaceId)),
  ]);
  const owner = person && callerOf(person);
  if (!key || key.revokedAt || !person || !owner) throw invalidKey();

  const { id, name, grants, expiresAt } = key;
  const narrowed = grants && {
    role: "member" as const,
    instanceAdmin: false,
    toolsOnly: true,
    layers: [...owner.layers, grants],
  };
  return {
    caller: { ...owner, ...narrowed, id, key: { id, name }, expiresAt },
    workspace: person.workspace,
    noteUse: async (current) =>
      everyWorkspace(current).update(keys).set({ lastUsedAt: Date.now() }).where(eq(keys.id, id)),
  };
}
