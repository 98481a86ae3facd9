import { toFailure } from "../failure.ts";
import { log } from "../log.ts";
import type { Platform } from "../platform.ts";

/** The Durable Object that keeps a workspace's time. */
export interface ClockKeeper {
  wake(workspaceId: string): Promise<void>;
}

/** Follows every change that makes something due sooner. The change stands if this fails: the cron finds it. */
export async function wakeClock(platform: Platform, workspaceId: string): Promise<void> {
  await platform
    .clock(workspaceId)
    .wake(workspaceId)
    .catch((error) => log("warn", "clock.not_woken", `A clock was not woken: ${toFailure(error).message}`));
}
