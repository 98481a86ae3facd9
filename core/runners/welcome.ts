import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { runners } from "../../schema/runners.ts";
import { boundedObject } from "../calls/fields.ts";
import { parseInput } from "../calls/perform.ts";
import { toFailure } from "../failure.ts";
import { log } from "../log.ts";
import type { Platform } from "../platform.ts";
import { workspaceStore } from "../storage/store.ts";
import { askRunner } from "./link.ts";
import type { Runner } from "./runner.ts";

/** What a feature does whenever a runner has connected, with its new offer. */
export type Greeter = (platform: Platform, runner: Runner) => Promise<void>;

export const offerView = z.object({
  hostname: z.string().max(255),
  platform: z.string().max(100),
  abilities: z.record(z.string().max(64), boundedObject(64)),
});

/** Learns what a runner that has just connected offers. */
export async function welcome(platform: Platform, runner: Runner, greeters: Greeter[]): Promise<void> {
  const report = (error: unknown): void =>
    log("warn", "runner.not_welcomed", `The runner "${runner.name}": ${toFailure(error).message}`);
  try {
    const offer = parseInput(offerView, await askRunner(platform, runner, "runner.describe", {}));
    const unchanged = and(eq(runners.id, runner.id), eq(runners.digest, runner.digest));
    const [current] = await workspaceStore(platform, runner.workspaceId)
      .update(runners, unchanged, { offer, connectedAt: Date.now() })
      .returning();
    // The token was withdrawn between its check and the opening of the socket.
    if (!current) return await platform.runner(runner.id).dismiss("This token is no longer good.");
    await Promise.all(greeters.map((greet) => greet(platform, current).catch(report)));
  } catch (error) {
    report(error);
  }
}
