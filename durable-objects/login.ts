import { DurableObject } from "cloudflare:workers";
import type { Limit, LoginKeeper, Redemption } from "../core/sign-in/keeper.ts";

interface Mark {
  until: number;
  digest?: string;
}

type List = "uses" | "codes" | "failures";

/** No method awaits between reading a count and writing it, which is what makes the counts exact. */
export class Login extends DurableObject implements LoginKeeper {
  async take(limit: Limit): Promise<boolean> {
    return this.#add("uses", limit);
  }

  async issue(digest: string, limit: Limit): Promise<boolean> {
    return this.#add("codes", limit, digest);
  }

  async redeem(digest: string, failures: Limit): Promise<Redemption> {
    if (!this.#add("failures", failures)) return "locked";
    const codes = this.#live("codes");
    if (!codes.some((code) => code.digest === digest)) return "wrong";
    const { kv } = this.ctx.storage;
    // A spent code still counts against the limit on asking for codes.
    kv.put(
      "codes",
      codes.map(({ until }) => ({ until })),
    );
    kv.delete("failures");
    return "accepted";
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx;
    const until = storage.kv.get<number>("until") ?? 0;
    await (until > Date.now() ? storage.setAlarm(until) : storage.deleteAll());
  }

  #live(list: List): Mark[] {
    return this.ctx.storage.kv.get<Mark[]>(list)?.filter(({ until }) => until > Date.now()) ?? [];
  }

  #add(list: List, { times, withinMs }: Limit, digest?: string): boolean {
    const marks = this.#live(list);
    if (marks.length >= times) return false;
    const { storage } = this.ctx;
    const until = Date.now() + withinMs;
    const last = storage.kv.get<number>("until");
    storage.kv.put(list, [...marks, { until, digest }]);
    storage.kv.put("until", Math.max(last ?? 0, until));
    if (last === undefined) storage.setAlarm(until);
    return true;
  }
}
