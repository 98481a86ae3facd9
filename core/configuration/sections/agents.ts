import { isDeepStrictEqual } from "node:util";
import { and, eq, isNull } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../../schema/agents.ts";
import { living } from "../../agents/agent.ts";
import { agentDescriber } from "../../agents/describe.ts";
import { createAgent, setAgentSettings } from "../../agents/operations.ts";
import { adoptRuntime, baseUrlOf, keyUrlOf, runtimeOf } from "../../agents/runtime-settings.ts";
import { agentName, agentSettings } from "../../agents/settings.ts";
import { checkStages, stageSettings } from "../../agents/stage-settings.ts";
import { setAgentStages, spellStages } from "../../board/team-operations.ts";
import type { Context } from "../../calls/context.ts";
import { runOperation } from "../../calls/perform.ts";
import { definedMembers, type JsonObject } from "../../json.ts";
import { deleteAgent } from "../../lifecycle/operations.ts";
import { checkCredential, prepareGrants } from "../references.ts";
import { type Outlook, section } from "../section.ts";

const { shape } = agentSettings;

type ByStage = Record<string, string[]>;

async function prepareStageGrants(
  outlook: Outlook,
  written: ByStage,
  before: ByStage = {},
): Promise<ByStage> {
  const prepared = await Array.fromAsync(Object.entries(written), async ([stage, grants]) => [
    stage,
    await prepareGrants(outlook, grants, before[stage], `mcp_by_stage.${stage}`),
  ]);
  return Object.fromEntries(prepared);
}

async function change(
  context: Context,
  agent_name: string,
  { stages, ...fields }: JsonObject,
): Promise<void> {
  const settings = definedMembers(fields);
  if (Object.keys(settings).length > 0)
    await runOperation(context, setAgentSettings, { ...settings, agent_name });
  if (stages) await runOperation(context, setAgentStages, { agent_name, stages });
}

export const agentSection = section({
  name: "agents",
  noun: "agent",
  key: "name",
  granting: ["grants"],
  later: ["mcp_by_stage", "skills_left_out_by_stage"],
  entry: z.object({
    name: agentName,
    description: shape.description.default(null),
    instructions: shape.instructions.default(""),
    grants: shape.grants.default([]),
    runtime: shape.runtime.default(null),
    autonomy: shape.autonomy.default(Boolean(agents.autonomy.default)),
    max_parallel: shape.max_parallel.default(Number(agents.maxParallel.default)),
    timeout_seconds: shape.timeout_seconds.default(Number(agents.timeoutSeconds.default)),
    max_steps: shape.max_steps.default(Number(agents.maxSteps.default)),
    max_cost_usd: shape.max_cost_usd.default(null),
    // These three have no default: a file that leaves one out leaves it as it is.
    stages: setAgentStages.input.shape.stages.optional(),
    ...stageSettings.shape,
  }),
  async read(context) {
    const lasting = living(and(eq(agents.system, false), isNull(agents.expiresAt)));
    const describe = await agentDescriber(context);
    return (await context.store.select(agents, lasting)).map((agent) => ({
      ...describe(agent),
      stages: agent.stages,
    }));
  },
  mapGrants: ({ grants, mcp_by_stage = {}, ...agent }, rewrite) => ({
    ...agent,
    grants: grants.map(rewrite),
    mcp_by_stage: Object.fromEntries(
      Object.entries(mcp_by_stage).map(([stage, own]) => [stage, own.map(rewrite)]),
    ),
  }),
  async prepare(outlook, agent, before) {
    const { context } = outlook;
    const { runtime } = agent;
    if (!before) await runtimeOf(context.store, agent);
    if (runtime && !isDeepStrictEqual(runtime, before?.runtime)) {
      const { guards } = adoptRuntime(context, runtime);
      const [name, url] = [
        runtime.credential,
        runtime.type === "model" ? baseUrlOf(runtime) : keyUrlOf(runtime),
      ];
      if (name && url) await checkCredential(outlook, { field: "runtime.credential", name, url, guards });
    }
    const { grants, mcp_by_stage: byStage, skills_left_out_by_stage } = agent;
    const isRestaged = agent.stages && !isDeepStrictEqual(agent.stages, before?.stages);
    const stages = isRestaged ? await spellStages(context.store, agent.stages ?? []) : agent.stages;
    if (Object.keys({ ...byStage, ...skills_left_out_by_stage }).length > 0)
      await checkStages(context, stages ?? [], before ?? {}, {
        mcp_by_stage: byStage,
        skills_left_out_by_stage,
      });
    return {
      ...agent,
      grants: await prepareGrants(outlook, grants, before?.grants),
      ...(stages && { stages }),
      ...(byStage && { mcp_by_stage: await prepareStageGrants(outlook, byStage, before?.mcp_by_stage) }),
    };
  },
  async create(context, { stages, mcp_by_stage: _grants, skills_left_out_by_stage: _skills, ...agent }) {
    await runOperation(context, createAgent, agent);
    await change(context, agent.name, { stages });
  },
  update: (context, { name }, changed) => change(context, name, changed),
  remove: (context, name) => runOperation(context, deleteAgent, { name }),
});
