import { EFFECTS } from "../../../schema/policy.ts";
import { Failure } from "../../failure.ts";
import type { JsonObject } from "../../json.ts";
import type { Rule } from "../in-force.ts";
import { type Act, coversParty, coversTool } from "../scope.ts";
import { type Condition, compile, reasonOf, variablesOf } from "./condition.ts";

export interface Ruling {
  rule: Rule;
  effect: Rule["effect"];
  /** Why the rule could not be evaluated. It then denies, whatever its own effect. */
  error?: string;
}

const conditions = new WeakMap<Rule, Condition>();

/** The order in which rules are tried. */
export function byPrecedence(one: Rule, other: Rule): number {
  return (
    one.priority - other.priority ||
    EFFECTS.indexOf(one.effect) - EFFECTS.indexOf(other.effect) ||
    (one.name < other.name ? -1 : 1)
  );
}

/** A restriction follows whoever it names into the runs that they ask for. An exception is not theirs to lend. */
function covers(rule: Rule, act: Act): boolean {
  const parties = rule.effect === "allow" ? [act.actor] : [act.actor, ...act.askers];
  return coversTool(rule, act) && parties.some((party) => coversParty(rule, party));
}

/** The rules that cover an act, in that order. */
export function rulesFor(rules: Rule[], act: Act): Rule[] {
  return rules.filter((rule) => covers(rule, act)).sort(byPrecedence);
}

function holds(rule: Rule, when: string, variables: JsonObject): boolean {
  const condition = conditions.get(rule) ?? compile(when);
  conditions.set(rule, condition);
  const result: unknown = condition(variables);
  if (typeof result !== "boolean") throw new Error("The condition is neither true nor false");
  return result;
}

/** Of the rules for a call, the first whose condition holds. Without one, the grants have had the last word. */
export function decide(rules: Rule[], act: Required<Act>, args: JsonObject): Ruling | undefined {
  let variables: JsonObject | undefined;
  for (const rule of rules) {
    const { when, effect } = rule;
    if (when === null) return { rule, effect };
    try {
      variables ??= variablesOf(act, args);
      if (holds(rule, when, variables)) return { rule, effect };
    } catch (error) {
      return { rule, effect: "deny", error: reasonOf(error) };
    }
  }
  return undefined;
}

export function denial({ rule: { name, description }, error }: Ruling): Failure {
  const reason = error
    ? `The rule "${name}" denies this call, because it cannot be evaluated on these arguments: ${error}.`
    : `The rule "${name}" denies this call.`;
  return new Failure("access_denied", description ? `${reason} ${description}` : reason);
}
