import { DurableObject } from "cloudflare:workers";
import type { ClockKeeper } from "../core/agents/wake-clock.ts";
import { toFailure } from "../core/failure.ts";
import { log } from "../core/log.ts";
import { type Env, openPlatform } from "../workers/platform.ts";

const AFTER_FAILURE_MS = 5000;

/** A workspace's alarm clock. What is due is in SQL: this only knows when to look again. */
export class Clock extends DurableObject<Env> implements ClockKeeper {
  #woken = false;

  async wake(workspaceId: string): Promise<void> {
    this.ctx.storage.kv.put("workspace", workspaceId);
    this.#woken = true;
    await this.ctx.storage.setAlarm(Date.now());
  }

  override async alarm(): Promise<void> {
    this.#woken = false;
    const next = await this.#tick().catch((error) => {
      // The platform gives up on an alarm that keeps throwing, and an outage can last longer than that.
      log("warn", "clock.failed", `Work that is due will be taken up again: ${toFailure(error).message}`);
      return Date.now() + AFTER_FAILURE_MS;
    });
    // A wake during the tick may be for a row that it did not see.
    const at = this.#woken ? Date.now() : next;
    if (at !== null) await this.ctx.storage.setAlarm(at);
  }

  async #tick(): Promise<number | null> {
    const [{ tick }, { duties }] = await Promise.all([
      import("../core/autonomy/clock.ts"),
      import("../core/catalogue.ts"),
    ]);
    return tick(openPlatform(this.env, this.ctx), this.ctx.storage.kv.get("workspace") as string, duties);
  }
}
