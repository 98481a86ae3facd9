// Starts a task's agent together with the change that calls for it, or records why not.
import { and, eq, inArray, not, sql } from "drizzle-orm";
import { agents } from "../../schema/agents.ts";
import { tasks, timeline } from "../../schema/board.ts";
import { executions, type Posting } from "../../schema/executions.ts";
import { type Agent, living, withoutOwner } from "../agents/agent.ts";
import { taskableAgent } from "../agents/reach.ts";
import type { Caller } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { accept, newExecutionId, type Terms, termsOf } from "../executions/accept.ts";
import { latestPosting } from "../executions/posted.ts";
import { Failure, type FailureCode } from "../failure.ts";
import { alert, PLATFORM } from "../inbox/items.ts";
import { among, batch, everyWorkspace, type Query } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";
import { briefOf } from "./brief.ts";
import { anyOpen, isBlocked } from "./dependencies.ts";
import { type Alongside, keyOf, type PlacedTask } from "./reach.ts";
import { addEntry, authorOf } from "./timeline.ts";

const MAX_RUNS_IN_CHAIN = 25;

const BLOCKED = new Failure(
  "conflict",
  "It waits for the tasks that it depends on, and starts when they are done.",
);
const RUNAWAY = new Failure(
  "inter_agent_depth_exceeded",
  `Agents have set off ${MAX_RUNS_IN_CHAIN} runs since a person last acted. A person can start it again.`,
);
/** What keeps an agent from starting, and not the task from changing. */
const HINDRANCES = new Set<FailureCode>([
  "access_denied",
  "agent_stopped",
  "agent_busy",
  "limit_reached",
  "inter_agent_depth_exceeded",
]);

export interface Start {
  execution_id: string | null;
  not_started: string | null;
}

export const NO_START: Start = { execution_id: null, not_started: null };

const worksIn = (agent: Pick<Agent, "stages">, { stage }: PlacedTask): boolean =>
  agent.stages.includes(stage.name);

/** The task's runs whose end has not been passed on. It is a literal so that the partial index applies. */
export const openOn = (taskId: string) => and(eq(executions.sourceId, taskId), sql`${executions.open} = 1`);

export const unfinishedOn = (taskId: string) =>
  and(openOn(taskId), inArray(executions.status, ["queued", "running"]));

/** The task's own agent if it works in the task's stage, or else the stage's. */
export async function workerOf(store: Store, placed: PlacedTask): Promise<Agent | undefined> {
  const ids = [placed.task.agentId, placed.stage.agentId].filter((id) => id !== null);
  if (ids.length === 0) return undefined;
  const able = (await store.select(agents, living(among(agents.id, ids)))).filter((one) =>
    worksIn(one, placed),
  );
  return able.find(({ id }) => id === placed.task.agentId) ?? able[0];
}

export function postingOf(agent: Pick<Agent, "id">, { task, stage }: PlacedTask, chain: string): Posting {
  const { id: taskId, projectId, boardId, environment } = task;
  const where = { projectId, boardId, taskId, stageId: stage.id, stage: stage.name };
  return { ...where, agentId: agent.id, environment, chain };
}

/** Work that a board run hands to any agent counts towards the same chain. */
const chainOf = ({ run }: Caller): string | undefined =>
  run && ((run.boundTo ?? latestPosting(run.askers))?.chain ?? run.id);

interface Order {
  agent: Agent;
  terms: Terms;
  /** Who set it off, and what they did. */
  author: string;
  occasion: string;
  chain?: string | undefined;
}

/** Queues a board run, atomically with `alongside`. One agent's runs on a task take turns. */
export async function queueRun(
  { platform, store }: Pick<Context, "platform" | "store">,
  placed: PlacedTask,
  { agent, terms, author, occasion, ...order }: Order,
  { guards, writes }: Alongside,
): Promise<string> {
  const { task, stage } = placed;
  const id = newExecutionId();
  const { chain = id } = order;
  const posting = postingOf(agent, placed, chain);
  const message = await briefOf(store, placed, occasion);
  const started = addEntry(store, task.id, {
    kind: "run_started",
    author,
    chain,
    executionId: id,
    text: `Started ${agent.name} in ${stage.name}`,
    details: { agent: agent.name, stage: stage.name },
  });
  await accept(
    platform,
    agent,
    [{ ...terms, id, trigger: "board", sourceId: task.id, lane: task.id, posting, message }],
    {
      guards: [...guards, store.fewerThan(MAX_RUNS_IN_CHAIN, timeline, eq(timeline.chain, chain), RUNAWAY)],
      writes: [...writes, started],
    },
  );
  return id;
}

function hindered(context: Context, { task, project }: PlacedTask, agent: Agent, failure: Failure) {
  const { store, caller } = context;
  const text = `${agent.name} was not started. ${failure.message}`;
  const warning = {
    requestId: `runaway ${chainOf(caller)}`,
    title: `Agents kept starting each other on ${keyOf(project, task)}`,
    question: text,
    context: { task_id: task.id },
  };
  const writes: Query[] = [
    addEntry(store, task.id, { kind: "not_started", author: PLATFORM.requesterName, text }),
    ...(failure === BLOCKED ? [store.update(tasks, eq(tasks.id, task.id), { held: true })] : []),
    ...(failure.code === RUNAWAY.code ? [alert(store, agent, warning)] : []),
  ];
  return { text, writes };
}

/**
 * Applies a change that leaves a task as `placed` says, and starts whoever works there. The caller must be able to use
 * that agent, unless an admin put it on the stage or the start was allowed before and has only been waiting.
 */
export async function startWork(
  context: Context,
  placed: PlacedTask,
  occasion: string,
  { guards, writes }: Alongside,
  /** For a task that is being created: guards are checked before its dependencies are written. */
  newBlockers?: string[],
): Promise<Start> {
  const { platform, store, caller } = context;
  const { task, stage } = placed;
  const database = everyWorkspace(platform);
  const agent = await workerOf(store, placed);
  if (!agent) {
    await batch(database, writes, guards);
    const reason = `The task's agent does not work in "${stage.name}", so it was not started.`;
    return { ...NO_START, not_started: task.agentId && reason };
  }
  try {
    if (agent.ownerId === null) throw new Failure("agent_stopped", withoutOwner(agent).message);
    if (agent.id !== stage.agentId && !task.held) await taskableAgent(context, { agent_name: agent.name });
    const terms = await termsOf(context, agent);
    const order = { agent, terms, occasion, chain: chainOf(caller), author: authorOf(context) };
    const free = { holds: not(newBlockers ? anyOpen(newBlockers) : isBlocked(task.id)), failure: BLOCKED };
    const released = store.update(tasks, and(eq(tasks.id, task.id), eq(tasks.held, true)), { held: false });
    const alongside = { guards: [...guards, free], writes: [...writes, released] };
    return { ...NO_START, execution_id: await queueRun(context, placed, order, alongside) };
  } catch (error) {
    if (!(error instanceof Failure && (error === BLOCKED || HINDRANCES.has(error.code)))) throw error;
    const { text, writes: record } = hindered(context, placed, agent, error);
    await batch(database, [...writes, ...record], guards);
    return { ...NO_START, not_started: text };
  }
}
