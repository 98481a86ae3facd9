// What an agent has in each stage of a board, in place of what it has elsewhere.
import { z } from "zod";
import type { Grant } from "../../schema/access.ts";
import { stages } from "../../schema/board.ts";
import { grantList } from "../access/grants.ts";
import type { Context } from "../calls/context.ts";
import { invalidField, toFailure } from "../failure.ts";
import { SYSTEM_SKILLS } from "../manuals/library.ts";
import { type Agent, grantsIn } from "./agent.ts";
import { agentGrants } from "./settings.ts";

const MAX_STAGES = 50;

const byStage = <Value extends z.ZodType>(value: Value) =>
  z
    .record(z.string().max(100), value)
    .refine((record) => Object.keys(record).length <= MAX_STAGES, `At most ${MAX_STAGES} stages`);

export const stageSettings = z
  .object({
    mcp_by_stage: byStage(grantList).describe(
      "By a stage's name, the grants that a run in it has in place of `grants`. A stage that is not here has none",
    ),
    skills_left_out_by_stage: byStage(z.array(z.enum([...SYSTEM_SKILLS.keys()])).max(50)).describe(
      "By a stage's name, the system skills that a run in it does not get",
    ),
  })
  .partial();

type StageSettings = z.output<typeof stageSettings>;

/** Every grant that the agent has anywhere. */
export const allGrants = (agent: Pick<Agent, "grants" | "stageGrants">): Grant[] => [
  ...agent.grants,
  ...agent.stageGrants.flatMap(({ grants }) => grants),
];

/** A misspelt stage would otherwise leave the real one without its grants, and say nothing. */
export async function checkStages(
  { store }: Context,
  own: string[],
  before: StageSettings,
  settings: StageSettings,
): Promise<void> {
  const onBoards = await store.pick({ name: stages.name }, stages).groupBy(stages.name);
  const current = new Set([...own, ...onBoards.map(({ name }) => name)]);
  const earlier = Object.keys({ ...before.mcp_by_stage, ...before.skills_left_out_by_stage });
  for (const [field, given = {}] of Object.entries(settings)) {
    const unknown = Object.keys(given).find((stage) => !current.has(stage) && !earlier.includes(stage));
    if (unknown === undefined) continue;
    const choice = [...current].slice(0, MAX_STAGES).join(", ") || "none yet";
    throw invalidField(field, `Neither the agent nor a board has a stage "${unknown}". There are: ${choice}`);
  }
}

async function resolveStage(context: Context, agent: Agent, stage: string, written: string[]) {
  try {
    return { stage, grants: await agentGrants(context, written, grantsIn(agent, stage) ?? []) };
  } catch (error) {
    const problem = toFailure(error).fields?.grants;
    throw problem ? invalidField("mcp_by_stage", `In "${stage}": ${problem}`) : error;
  }
}

/** The settings that were given, as columns. Whoever sets grants must hold them. */
export async function stageColumnsOf(
  context: Context,
  agent: Agent,
  settings: StageSettings,
): Promise<Partial<Pick<Agent, "stageGrants" | "skillsLeftOut">>> {
  const { mcp_by_stage: grants, skills_left_out_by_stage: skills } = settings;
  if (!grants && !skills) return {};
  await checkStages(
    context,
    agent.stages,
    describeStages(agent, () => []),
    settings,
  );
  const resolving = Object.entries(grants ?? {}).map((entry) => resolveStage(context, agent, ...entry));
  const leftOut = Object.entries(skills ?? {}).map(([stage, names]) => ({ stage, skills: names }));
  return {
    ...(grants && { stageGrants: await Promise.all(resolving) }),
    ...(skills && { skillsLeftOut: leftOut }),
  };
}

export function describeStages(agent: Agent, write: (grants: Grant[]) => string[]): StageSettings {
  return {
    mcp_by_stage: Object.fromEntries(agent.stageGrants.map(({ stage, grants }) => [stage, write(grants)])),
    skills_left_out_by_stage: Object.fromEntries(
      agent.skillsLeftOut.map(({ stage, skills }) => [stage, skills]),
    ),
  };
}
