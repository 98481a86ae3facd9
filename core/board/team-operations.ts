import { and, eq, gt, min } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import { stages } from "../../schema/board.ts";
import { managedByPerson, usableAgent, usableBy } from "../agents/reach.ts";
import { oneAgent } from "../agents/settings.ts";
import { commit } from "../calls/commit.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging, readPage } from "../calls/paging.ts";
import type { Store } from "../storage/store.ts";
import { cardView, findTasks } from "./cards.ts";
import { reading, stageName } from "./fields.ts";
import { reachableBoard } from "./reach.ts";

const stageList = z
  .array(stageName)
  .max(50)
  .describe("The names of the stages that it works in, on any board");

async function namesOnBoards(store: Store): Promise<string[]> {
  const found = await store
    .pick({ name: stages.name }, stages)
    .groupBy(stages.name)
    .orderBy(min(stages.position), stages.name);
  return found.map(({ name }) => name);
}

/** A move takes a stage's name in any case, so one would expect the same of an agent's stages. */
export async function spellStages(store: Store, names: string[]): Promise<string[]> {
  const known = await namesOnBoards(store);
  const spelt = (name: string): string =>
    known.includes(name) ? name : (known.find((one) => one.toLowerCase() === name.toLowerCase()) ?? name);
  return [...new Set(names.map(spelt))];
}

export const setAgentStages = operation({
  name: "set_agent_stages",
  description: "Choose the stages that an agent works in.",
  access: "member",
  group: "write",
  route: "PUT /api/agents/:agent_name/stages",
  input: z.object({ agent_name: z.string(), stages: stageList }),
  output: z.object({ stages: stageList }),
  target: managedByPerson,
  async handler(context, input, agent) {
    const stages = await spellStages(context.store, input.stages);
    await commit(context, {
      writes: [context.store.update(agents, eq(agents.id, agent.id), { stages })],
      event: { action: "agent.stages_set", target: agent.name, details: { stages } },
    });
    return { stages };
  },
});

export const getAgentStages = operation({
  name: "get_agent_stages",
  description: "Read the stages that an agent works in, and those that the workspace's boards have.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/stages",
  input: oneAgent,
  output: z.object({ stages: stageList, on_boards: z.array(z.string()) }),
  target: managedByPerson,
  async handler({ store }, _input, agent) {
    return { stages: agent.stages, on_boards: await namesOnBoards(store) };
  },
});

const memberView = z.object({
  name: z.string(),
  description: z.string().nullable(),
  status: z.enum(["running", "stopped"]),
  stages: stageList,
});

export const listTeam = operation({
  ...reading,
  name: "list_team",
  description: "List the agents that you may give tasks to, with the stages that each works in.",
  route: "GET /api/team",
  input: z.object(paging),
  output: z.object({ agents: z.array(memberView), next_cursor: nextCursor }),
  async handler({ store, caller }, { limit, cursor = "" }) {
    const { name, description, status, stages } = agents;
    const query = store
      .pick({ name, description, status, stages }, agents, and(usableBy(caller), gt(name, cursor)))
      .orderBy(name);
    const { rows, next_cursor } = await readPage(query, limit, (agent) => agent.name);
    return { agents: rows, next_cursor };
  },
});

const LATEST_TASKS = 20;

const getTeamAgent = operation({
  ...reading,
  name: "get_agent",
  description:
    "Describe an agent of the team, or yourself: its stages and the latest tasks that it was given.",
  route: "GET /api/team/:agent_name",
  input: z.object({ agent_name: z.string().max(100).optional() }),
  output: memberView.extend({ tasks: z.array(cardView) }),
  target: usableAgent,
  async handler(context, _input, agent) {
    const { name, description, status, stages } = agent;
    const place = context.caller.run?.boundTo ? await reachableBoard(context, {}) : undefined;
    const found = await findTasks(context.store, { board: place?.board, agent }, { limit: LATEST_TASKS });
    return { name, description, status, stages, tasks: found.tasks };
  },
});

export const teamOperations = [setAgentStages, getAgentStages, listTeam, getTeamAgent];
