import { lte } from "drizzle-orm";
import { browserSessions } from "../../schema/sign-in.ts";
import type { Platform } from "../platform.ts";
import { purge } from "../storage/purge.ts";

export function purgeSessions(platform: Platform): Promise<void> {
  return purge(platform, browserSessions, lte(browserSessions.expiresAt, Date.now()));
}
