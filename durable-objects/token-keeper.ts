import { DurableObject } from "cloudflare:workers";
import type { Connection, TokenKeeper as Keeper } from "../core/oauth-client/tokens.ts";
import { anonymous } from "../core/upstream/upstream.ts";
import { type Env, openPlatform } from "../workers/platform.ts";

/** Renews one connection's tokens, one renewal at a time. */
export class TokenKeeper extends DurableObject<Env> implements Keeper {
  #last: Promise<unknown> = Promise.resolve();
  /** By the stale edition. Those who ask together share the outcome, even a failure. */
  readonly #asked = new Map<string, Promise<Connection>>();

  renew(...[server, stale]: Parameters<Keeper["renew"]>): Promise<Connection> {
    const run = async (): Promise<Connection> => {
      const { renewTokens } = await import("../core/oauth-client/renew.ts");
      return renewTokens(openPlatform(this.env, this.ctx), anonymous(server), stale, this.ctx.storage.kv);
    };
    let renewal = this.#asked.get(stale.edition);
    if (!renewal) {
      renewal = this.#last.then(run).finally(() => this.#asked.delete(stale.edition));
      this.#asked.set(stale.edition, renewal);
      this.#last = renewal.catch(() => {});
    }
    return renewal;
  }
}
