import QuickLRU from "quick-lru";
import { limits, rules } from "../../schema/policy.ts";
import { coalescer } from "../calls/coalesce.ts";
import type { Context } from "../calls/context.ts";
import { leaseOf } from "../calls/leases.ts";
import type { Gate } from "../calls/road.ts";
import { batch, everyWorkspace } from "../storage/database.ts";

export type Rule = typeof rules.$inferSelect;
export type Limit = typeof limits.$inferSelect;

/** A workspace's enabled rules and limits. An isolate keeps them for as long as the access version stands. */
export interface Policy {
  version: number;
  rules: Rule[];
  limits: Limit[];
  /** Absent where there is nothing to enforce, so that such a workspace never loads the code that would. */
  gate?: Gate;
}

const policies = new QuickLRU<string, Policy>({ maxSize: 1000 });
const loads = coalescer<Policy>();

async function loadPolicy({ platform, caller, store }: Context, version: number): Promise<Policy> {
  const [allRules, allLimits] = await batch(everyWorkspace(platform), [
    store.select(rules),
    store.select(limits),
  ]);
  const policy: Policy = {
    version,
    rules: allRules.filter(({ enabled }) => enabled),
    limits: allLimits.filter(({ enabled }) => enabled),
  };
  if (policy.rules.length + policy.limits.length > 0)
    policy.gate = (await import("./gate.ts")).gateOf(policy);
  const { id } = caller.workspace;
  if (version >= (policies.get(id)?.version ?? 0)) policies.set(id, policy);
  return policy;
}

export async function policyOf(context: Context): Promise<Policy> {
  const { platform, caller } = context;
  const { id } = caller.workspace;
  const { access: version } = await leaseOf(platform, id, "leased");
  const kept = policies.get(id);
  if (kept && kept.version >= version) return kept;
  return loads(platform, `${id} ${version}`, () => loadPolicy(context, version));
}
