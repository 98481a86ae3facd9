import type { Context } from "../../calls/context.ts";
import { Failure, retryAdvice } from "../../failure.ts";
import { log } from "../../log.ts";
import type { Limit } from "../in-force.ts";
import type { Named, Party } from "../parties.ts";
import { type Act, coversParty, coversTool } from "../scope.ts";
import { type Draw, type Meter, PER_DOLLAR } from "./meter.ts";

export type LimitDraw = Draw & { limit: string; description: string | null };

/** Whose counter a party's share in an act goes to, in each dimension. A limit does not apply where one is lacking. */
const HOLDERS: Record<Limit["per"][number], (act: Act, party: Party) => Named | undefined> = {
  // That of whoever started it all. Without a key, an agent or a browser counts as one, or it would be a way round.
  key: ({ actor, askers: [first = actor] }) => first.key ?? first.agent ?? first.user,
  person: (_act, { user }) => user,
  agent: ({ actor }, { agent }) => agent ?? actor.agent,
  server: ({ tool }) => tool && { id: tool.server, name: tool.server },
  tool: ({ tool }) => tool && { id: `${tool.server}@${tool.name}`, name: `${tool.server}@${tool.name}` },
};

/** A limit keeps its counts when its maximum changes, and starts afresh when what it counts by does. */
export const counterPrefix = ({ id, window, per }: Limit): string => `${id} ${window} ${per} `;

const toUnits = (dollars: number): number => Math.round(dollars * PER_DOLLAR);

/** One draw on each counter that some party to the act has under the limit. */
function drawOn(limit: Limit, act: Act, unit: Draw["unit"], amount: number, max: number): LimitDraw[] {
  if (!coversTool(limit, act)) return [];
  const { name, description, window, per } = limit;
  const draws = new Map<string, LimitDraw>();
  for (const party of [act.actor, ...act.askers]) {
    const holders = per.flatMap((dimension) => HOLDERS[dimension](act, party) ?? []);
    if (holders.length < per.length || !coversParty(limit, party)) continue;
    const counter = counterPrefix(limit) + JSON.stringify([unit, ...holders.map(({ id }) => id)]);
    const label = holders.map((holder) => holder.name).join(", ");
    draws.set(counter, { limit: name, description, counter, label, unit, window, amount, max });
  }
  return [...draws.values()];
}

export function costDraws(limit: Limit, act: Act, dollars: number | null): LimitDraw[] {
  const { maxCostUsd } = limit;
  if (maxCostUsd === null || dollars === null) return [];
  return drawOn(limit, act, "cost", toUnits(dollars), toUnits(maxCostUsd));
}

/** What one tool call takes from all the limits that apply to it. */
export function callDraws(limits: Limit[], act: Act): LimitDraw[] {
  return limits.flatMap((limit) => [
    ...(limit.maxCalls === null ? [] : drawOn(limit, act, "calls", 1, limit.maxCalls)),
    ...costDraws(limit, act, limit.callCostUsd),
  ]);
}

/** A meter that cannot be asked lets nothing through. */
export async function askMeter<Answer>(
  { platform, caller }: Context,
  ask: (meter: Meter) => Promise<Answer>,
): Promise<Answer> {
  try {
    return await ask(platform.meter(caller.workspace.id));
  } catch (error) {
    log("warn", "meter.failed", `The meter did not answer: ${error}`);
    throw new Failure("unavailable", "Patchbay cannot check its limits just now. Try again.");
  }
}

export function allowance({ unit, max, window, label }: Draw): string {
  const most = unit === "cost" ? `$${max / PER_DOLLAR}` : `${max} ${max === 1 ? "call" : "calls"}`;
  return `${most} per ${window}${label && ` for ${label}`}`;
}

/** Throws, with when to retry, unless every draw fits. Only `reserve` also makes them. */
export async function fit(context: Context, how: "reserve" | "probe", draws: LimitDraw[]): Promise<void> {
  if (draws.length === 0) return;
  const shortfall = await askMeter(context, (meter) => meter[how](draws));
  if (!shortfall) return;
  const draw = draws[shortfall.index] as LimitDraw;
  const { advice, details } = retryAdvice(shortfall.waitMs);
  const sentences = [`The limit "${draw.limit}" (${allowance(draw)}) is used up.`, draw.description, advice];
  const code = draw.unit === "cost" ? "budget_exhausted" : "rate_limited";
  throw new Failure(code, sentences.filter(Boolean).join(" ")).with({ limit: draw.limit, ...details });
}
