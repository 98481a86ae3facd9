import { eq, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { agentSkills } from "../../schema/skills.ts";
import type { Agent } from "../agents/agent.ts";
import { releaseHeldBy } from "../blobs/release.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { among } from "../storage/database.ts";
import { type Bundle, bundleOf } from "./bundle.ts";
import { installedOn, skillsOf } from "./installed.ts";
import { lookUp, notInLibrary } from "./library.ts";

/** Each takes a line of every prompt. */
export const MAX_SKILLS = 100;

const names = z.array(z.string());

export const deliveryView = z.object({
  status: z.enum(["injected", "partial", "conflict"]),
  injected: names,
  unchanged: names,
  conflicts: names.describe("The agent has skills of its own by these names, and keeps them"),
  missing: names.describe("The library no longer has these. The agent keeps its copies"),
});

/** Takes `removed` from the agent and gives it `bundles`, in one change. */
export async function changeSkills(
  context: Context,
  agent: Pick<Agent, "id" | "name">,
  { bundles = [], own = false, removed = [] }: { bundles?: Bundle[]; own?: boolean; removed?: string[] },
): Promise<void> {
  if (bundles.length + removed.length === 0) return;
  const { platform, store, caller } = context;
  const given = bundles.map(({ name }) => name);
  const touched: SQL = among(agentSkills.name, [...given, ...removed]);
  const others = sql`select count(*) from ${agentSkills} where ${eq(agentSkills.agentId, agent.id)} and not ${touched}`;
  const tooMany = new Failure("too_large", `An agent is limited to ${MAX_SKILLS} skills. Remove some first.`);
  const by = {
    agentId: agent.id,
    own,
    assignedBy: (caller.agent ?? caller.user).name,
    assignedAt: Date.now(),
  };
  const [replaced] = await commit(context, {
    guards: [{ holds: sql`(${others}) <= ${MAX_SKILLS - given.length}`, failure: tooMany }],
    writes: [
      store.delete(agentSkills, installedOn(agent.id, touched)).returning(),
      ...bundles.map((bundle) => store.insert(agentSkills, { ...bundleOf(bundle), ...by })),
    ],
    event: { action: "agent.skills_changed", target: agent.name, details: { given, removed } },
  });
  await releaseHeldBy(platform, replaced);
}

/** Gives the agent the library's versions of `wanted`, and takes away the other assigned skills that `drops` picks. */
export async function deliver(
  context: Context,
  agent: Pick<Agent, "id" | "name">,
  wanted: string[],
  drops: (name: string) => boolean = () => false,
): Promise<{ delivery: z.input<typeof deliveryView>; removed: string[] }> {
  const { store } = context;
  const [installed, library] = await Promise.all([skillsOf(store, agent.id), lookUp(store, wanted)]);
  const outcomes = Object.groupBy(new Set(wanted), (name) => {
    const [has, offered] = [installed.find((one) => one.name === name), library.get(name)];
    if (has?.own) return offered ? "conflicts" : "unchanged";
    if (offered) return offered.version === has?.version ? "unchanged" : "injected";
    if (has) return "missing";
    throw notInLibrary(name);
  });
  const { injected = [], unchanged = [], conflicts = [], missing = [] } = outcomes;
  const removed = installed
    .filter(({ own, name }) => !own && !wanted.includes(name) && drops(name))
    .map(({ name }) => name);
  await changeSkills(context, agent, {
    bundles: injected.flatMap((name) => library.get(name) ?? []),
    removed,
  });
  const shortfall = injected.length + unchanged.length + missing.length > 0 ? "partial" : "conflict";
  const status = conflicts.length + missing.length > 0 ? shortfall : "injected";
  return { delivery: { status, injected, unchanged, conflicts, missing }, removed };
}
