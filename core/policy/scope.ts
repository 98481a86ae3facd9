// Which callers and tools a rule or a limit is about.
import QuickLRU from "quick-lru";
import { parseGrant, type WrittenGrant } from "../access/grammar.ts";
import { readMemberships } from "../access/memberships.ts";
import { type Caller, covers, PATCHBAY } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import type { Policy, Rule } from "./in-force.ts";

/** Every server but Patchbay's own, whose tools people need in order to see and answer approvals. */
export const EVERY_SERVER = "*";
export const EVERY_AGENT = "agent:*";

export type Scope = Pick<Rule, "tools" | "callers">;

/** Who does what. An agent that asks its model uses no tool. */
export interface Act {
  caller: Caller;
  groups: string[];
  /** `calledAs` differs from `name` for a shorthand. */
  tool?: { server: string; name: string; calledAs: string; group: string };
}

const groupsByPolicy = new WeakMap<Policy, QuickLRU<string, string[]>>();
const grantsByScope = new WeakMap<Scope, WrittenGrant[]>();

/** The groups of the person behind a caller. Memberships move the access version, so they keep as long as the policy. */
export async function groupsOf(context: Context, policy: Policy): Promise<string[]> {
  const kept = groupsByPolicy.get(policy) ?? new QuickLRU<string, string[]>({ maxSize: 1000 });
  groupsByPolicy.set(policy, kept);
  const { id } = context.caller.user;
  const groups = kept.get(id) ?? (await readMemberships(context, "userId", [id])).map(({ name }) => name);
  kept.set(id, groups);
  return groups;
}

export function splitCaller(written: string): [kind: string, name: string] {
  const [kind = "", name = ""] = written.split(/:(.*)/s);
  return [kind, name];
}

export function namedTools({ tools }: Pick<Scope, "tools">): WrittenGrant[] {
  return tools.filter((text) => text !== EVERY_SERVER).map(parseGrant);
}

function coversTool(scope: Scope, { tool }: Act): boolean {
  if (scope.tools.length === 0) return true;
  if (!tool) return false;
  if (tool.server !== PATCHBAY.name && scope.tools.includes(EVERY_SERVER)) return true;
  const grants = grantsByScope.get(scope) ?? namedTools(scope);
  grantsByScope.set(scope, grants);
  // A grant of a whole server leaves out its named groups. A restriction on it must not.
  return grants.some(
    (grant) =>
      grant.server === tool.server &&
      (grant.group === "write" || covers(grant, tool) || grant.tools.includes(tool.calledAs)),
  );
}

/** A person stands for their keys and agents too, so that making one of those gets nobody past a restriction. */
function coversCaller({ callers }: Scope, { caller: { user, key, agent }, groups }: Act): boolean {
  if (callers.length === 0) return true;
  const names = [
    `person:${user.name}`,
    ...groups.map((group) => `group:${group}`),
    ...(key ? [`key:${key.id}`] : []),
    ...(agent ? [`agent:${agent.name}`, EVERY_AGENT] : []),
  ];
  return names.some((name) => callers.includes(name));
}

export function inScope(scope: Scope, act: Act): boolean {
  return coversTool(scope, act) && coversCaller(scope, act);
}
