import { DurableObject } from "cloudflare:workers";
import type { ExecutionKeeper, Execution as Row } from "../core/executions/run.ts";
import { Failure, toFailure } from "../core/failure.ts";
import { log } from "../core/log.ts";
import { type Env, openPlatform } from "../workers/platform.ts";

/** How soon work is taken up again after a crash or a failure of the database. */
const WATCHDOG_MS = 5000;

/** Drives one execution and holds its journal. Its alarm stays armed for as long as there is anything left to do. */
export class Execution extends DurableObject<Env> implements ExecutionKeeper {
  readonly #interruption = new AbortController();
  readonly #ended = Promise.withResolvers<Row>();
  #driving = false;
  #woken = false;
  #finished = false;

  async wake(id: string): Promise<void> {
    if (this.#finished) return;
    const { storage } = this.ctx;
    storage.kv.put("id", id);
    await storage.setAlarm(Date.now() + WATCHDOG_MS);
    this.#woken = true;
    if (!this.#driving) this.ctx.waitUntil(this.#drive(id));
  }

  interrupt(id: string): Promise<void> {
    this.#interruption.abort(new Failure("cancelled", "The execution was cancelled."));
    return this.wake(id);
  }

  async ended(id: string, waitMs: number): Promise<Row | null> {
    if (!this.#driving) await this.wake(id);
    const timeUp = Promise.withResolvers<null>();
    const timer = setTimeout(() => timeUp.resolve(null), waitMs);
    return Promise.race([this.#ended.promise, timeUp.promise]).finally(() => clearTimeout(timer));
  }

  override async alarm(): Promise<void> {
    if (this.#finished) return this.ctx.storage.deleteAll();
    const id = this.ctx.storage.kv.get<string>("id");
    if (id) await this.wake(id);
  }

  async #drive(id: string): Promise<void> {
    const { storage } = this.ctx;
    this.#driving = true;
    try {
      const [{ drive }, { runHooks }] = await Promise.all([
        import("../core/executions/drive.ts"),
        import("../core/catalogue.ts"),
      ]);
      const seat = {
        platform: openPlatform(this.env, this.ctx),
        hooks: runHooks,
        journal: storage.kv,
        interrupted: this.#interruption.signal,
        announce: this.#ended.resolve,
      };
      let standing: Awaited<ReturnType<typeof drive>>;
      // The row may have changed after it was read.
      do {
        this.#woken = false;
        standing = await drive(seat, id);
      } while (this.#woken && standing !== "finished");
      // Emptying the storage is the costliest step of all, so it is left to the alarm, when nobody is waiting.
      if (standing === "finished") this.#finished = true;
      else await (standing === "idle" ? storage.deleteAll() : storage.setAlarm(standing));
    } catch (error) {
      log(
        "warn",
        "execution.interrupted",
        `Execution ${id} will be taken up again: ${toFailure(error).message}`,
      );
    } finally {
      this.#driving = false;
    }
  }
}
