import type { Context } from "../../calls/context.ts";
import { Failure } from "../../failure.ts";
import { policyOf } from "../in-force.ts";
import { partiesTo } from "../parties.ts";
import { askMeter, costDraws, fit } from "./reserve.ts";

/**
 * Throws unless every budget of an agent has something left, and returns the function that charges them with what its
 * model then cost. That is known only afterwards, so a budget can be overdrawn by the requests that are in flight.
 */
export async function openBudgets(
  context: Context,
  priced: boolean,
): Promise<((dollars: number) => Promise<void>) | undefined> {
  const policy = await policyOf(context);
  const budgets = policy.limits.filter(({ maxCostUsd }) => maxCostUsd !== null);
  if (budgets.length === 0) return undefined;
  const act = { ...(await partiesTo(context, policy)), role: context.caller.role };
  const drawsOf = (dollars: number) => budgets.flatMap((limit) => costDraws(limit, act, dollars));

  const draws = drawsOf(0);
  if (!draws[0]) return undefined;
  if (!priced) {
    throw new Failure(
      "limit_reached",
      `The budget "${draws[0].limit}" covers this agent, but the model's prices are unknown. Set the runtime's prices.`,
    );
  }
  await fit(context, "probe", draws);
  return (dollars) => askMeter(context, (meter) => meter.charge(drawsOf(dollars)));
}
