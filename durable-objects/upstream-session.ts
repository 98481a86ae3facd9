import { DurableObject } from "cloudflare:workers";
import type { JsonObject } from "../core/json.ts";
import { initialize } from "../core/upstream/handshake.ts";
import type { SessionKeeper } from "../core/upstream/session.ts";
import { type Link, type Upstream, within } from "../core/upstream/upstream.ts";

const HANDSHAKE_MS = 10_000;
const FORGET_AFTER_MS = 24 * 60 * 60 * 1000;

/** One caller's session with one server under one credential. It stores the session's id and never the credential. */
export class UpstreamSession extends DurableObject implements SessionKeeper {
  #opening: Promise<Link> | undefined;

  async link(upstream: Upstream, capabilities: JsonObject, expired?: Link): Promise<Link> {
    const { storage } = this.ctx;
    await storage.setAlarm(Date.now() + FORGET_AFTER_MS);
    const kept = storage.kv.get<Link>("link");
    if (kept && kept.sessionId !== expired?.sessionId) return kept;
    this.#opening ??= within(upstream, HANDSHAKE_MS, async ({ signal }) => {
      const { link } = await initialize(upstream, capabilities, signal);
      storage.kv.put("link", link);
      return link;
    }).finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  override async alarm(): Promise<void> {
    await this.ctx.storage.deleteAll();
  }
}
