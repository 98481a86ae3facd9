import { DurableObject } from "cloudflare:workers";
import { writeBatch } from "../core/audit/batch.ts";
import { newId } from "../core/ids.ts";
import { log } from "../core/log.ts";
import { readSettings } from "../core/settings.ts";
import { openStore } from "../core/storage/open.ts";
import type { Database } from "./database.ts";

const SOON_MS = 1000;
const MAX_DELAY_MS = 15_000;
/** Few enough for one invocation's subrequests, and for the memory that they are read into. */
const BATCHES_PER_ALARM = 50;

/** Holds the batches of audit rows that the store did not take, until it does. */
export class AuditSpool extends DurableObject<{ DATABASE: DurableObjectNamespace<Database> }> {
  #failures = 0;

  async keep(batch: string): Promise<void> {
    const { storage } = this.ctx;
    storage.kv.put(newId(), batch);
    if ((await storage.getAlarm()) === null) await storage.setAlarm(Date.now() + SOON_MS);
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx;
    let delay = 0;
    try {
      await this.#drain();
      this.#failures = 0;
    } catch (error) {
      // The platform gives up on an alarm that keeps throwing, and an outage can last longer than that.
      log("warn", "audit.still_spooled", `Spooled audit rows could not be written yet: ${error}`);
      delay = Math.min(SOON_MS * 2 ** this.#failures++, MAX_DELAY_MS);
    }
    if ([...storage.kv.list({ limit: 1 })].length > 0) await storage.setAlarm(Date.now() + delay);
  }

  async #drain(): Promise<void> {
    const { kv } = this.ctx.storage;
    const audit = openStore(readSettings(this.env), "audit", async (statements) =>
      this.env.DATABASE.getByName("audit").exec(statements),
    );
    for (const [key, batch] of [...kv.list<string>({ limit: BATCHES_PER_ALARM })]) {
      try {
        await writeBatch(audit, batch);
      } catch (error) {
        // To the back of the queue, so that a batch that always fails does not hold up the others.
        kv.put(newId(), batch);
        kv.delete(key);
        throw error;
      }
      kv.delete(key);
    }
  }
}
