import { DurableObject } from "cloudflare:workers";
import {
  type Meter as Counters,
  type Draw,
  lapseOf,
  type Reading,
  type Shortfall,
} from "../core/policy/limits/meter.ts";

const MAX_READINGS = 200;

/** No method awaits between reading a counter and writing it, which is what makes a reservation atomic. */
export class Meter extends DurableObject implements Counters {
  readonly #sql = this.ctx.storage.sql;

  constructor(state: DurableObjectState, env: Cloudflare.Env) {
    super(state, env);
    this.#sql.exec(`
      create table if not exists uses (
        counter text, lapses_at integer, amount integer not null, label text not null, unit text not null,
        primary key (counter, lapses_at)
      ) without rowid;
      create index if not exists uses_lapse on uses (lapses_at)`);
  }

  async reserve(draws: Draw[]): Promise<Shortfall | undefined> {
    const shortfall = this.#shortfall(draws);
    if (!shortfall) this.#add(draws);
    return shortfall;
  }

  async probe(draws: Draw[]): Promise<Shortfall | undefined> {
    return this.#shortfall(draws);
  }

  async charge(draws: Draw[]): Promise<void> {
    this.#add(draws);
  }

  async read(prefix: string): Promise<Reading[]> {
    const query = `select label, unit, sum(amount) as used from uses
      where counter >= ?1 and counter < ?1 || char(1114111) and lapses_at > ?2
      group by counter order by used desc limit ${MAX_READINGS}`;
    return this.#sql.exec<Reading>(query, prefix, Date.now()).toArray();
  }

  #shortfall(draws: Draw[]): Shortfall | undefined {
    const now = Date.now();
    return draws
      .map((draw, index) => ({ index, waitMs: this.#fitsAt(draw, now) - now }))
      .filter(({ waitMs }) => waitMs > 0)
      .sort((one, other) => other.waitMs - one.waitMs)[0];
  }

  /** Goes back from the newest use. The first that leaves no room for the draw has to lapse before there is any. */
  #fitsAt({ counter, amount, max }: Draw, now: number): number {
    const query = "select lapses_at, amount from uses where counter = ? and lapses_at > ? order by 1 desc";
    // Even a draw of nothing, as before a model is asked, needs something to be left.
    let room = max - Math.max(amount, 1);
    for (const [lapsesAt, used] of [...this.#sql.exec(query, counter, now).raw<[number, number]>()]) {
      room -= used;
      if (room < 0) return lapsesAt;
    }
    return now;
  }

  #add(draws: Draw[]): void {
    const now = Date.now();
    const upsert = `insert into uses values (?, ?, ?, ?, ?)
      on conflict do update set amount = amount + excluded.amount`;
    this.#sql.exec("delete from uses where lapses_at <= ?", now);
    for (const { counter, window, amount, label, unit } of draws)
      this.#sql.exec(upsert, counter, lapseOf(window, now), amount, label, unit);
  }
}
