import { DurableObject } from "cloudflare:workers";
import {
  type Allowance,
  IDLE_MS,
  LIFETIME_MS,
  type Login,
  type LoginSession as Session,
} from "../core/keyless/session.ts";

interface State extends Record<Allowance, number> {
  login: Login;
  openedAt: number;
  usedAt: number;
}

const endOf = ({ openedAt, usedAt }: State): number => Math.min(usedAt + IDLE_MS, openedAt + LIFETIME_MS);

/** Every method checks the time itself. The alarm only clears up. */
export class LoginSession extends DurableObject implements Session {
  async open(login: Login): Promise<void> {
    const now = Date.now();
    const state = { login, openedAt: now, usedAt: now, requests: 0, guesses: 0 };
    this.ctx.storage.kv.put("state", state);
    await this.ctx.storage.setAlarm(endOf(state));
  }

  async resume(): Promise<Login | null> {
    return this.#change(() => ({ usedAt: Date.now() }))?.login ?? null;
  }

  async spend(allowance: Allowance, most: number): Promise<boolean> {
    const state = this.#change((before) => ({ [allowance]: before[allowance] + 1 }));
    return state !== undefined && state[allowance] <= most;
  }

  async update(changes: Partial<Login>): Promise<void> {
    this.#change(({ login }) => ({ login: { ...login, ...changes } }));
  }

  async end(): Promise<void> {
    await this.ctx.storage.deleteAll();
  }

  override async alarm(): Promise<void> {
    const state = this.#live();
    await (state ? this.ctx.storage.setAlarm(endOf(state)) : this.end());
  }

  #live(): State | undefined {
    const state = this.ctx.storage.kv.get<State>("state");
    return state && Date.now() < endOf(state) ? state : undefined;
  }

  #change(changes: (before: State) => Partial<State>): State | undefined {
    const before = this.#live();
    const after = before && { ...before, ...changes(before) };
    if (after) this.ctx.storage.kv.put("state", after);
    return after;
  }
}
