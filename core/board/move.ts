import { and, eq, ne, type SQL, sql } from "drizzle-orm";
import { dependencies, stages, tasks } from "../../schema/board.ts";
import { executions } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import type { Context } from "../calls/context.ts";
import { cancellation, interrupt } from "../executions/control.ts";
import { PLACED } from "../executions/dispatch.ts";
import { Failure } from "../failure.ts";
import type { Store } from "../storage/store.ts";
import { isBlocked } from "./dependencies.ts";
import {
  type Alongside,
  type Place,
  type PlacedTask,
  readTask,
  type Stage,
  type Task,
  unmoved,
} from "./reach.ts";
import { NO_START, openOn, type Start, startWork } from "./start.ts";
import { addOwnEntry, authorOf } from "./timeline.ts";

export type Moved = { placed: PlacedTask } & Start;

/** Each of these deeds would start a run with the stage's grants. */
export function checkPeopleOnly({ caller }: Context, stage: Stage, deed: string): void {
  if (stage.peopleOnly && caller.agent)
    throw new Failure("access_denied", `Only a person may ${deed} "${stage.name}". Ask for an approval.`);
}

/** The guard and the write with which a task comes into a stage. */
export function entering(context: Context, stage: Stage) {
  checkPeopleOnly(context, stage, "bring a task to");
  const { store } = context;
  const isThis = eq(stages.id, stage.id);
  return {
    guard: store.has(
      stages,
      isThis,
      new Failure("conflict", `The stage "${stage.name}" has just been removed.`),
    ),
    write: store.update(stages, isThis, { tasks: sql`${stages.tasks} + 1` }),
  };
}

function leaving(store: Store, { stageId, enteredAt }: Task) {
  return store.update(stages, eq(stages.id, stageId), {
    tasks: sql`${stages.tasks} - 1`,
    departures: sql`${stages.departures} + 1`,
    stayedMs: sql`${stages.stayedMs} + ${Date.now() - enteredAt}`,
  });
}

/** Applies a change that ends a task's runs. The one that makes the change is left to finish its reply. */
async function displacing(
  context: Context,
  placed: PlacedTask,
  occasion: string,
  { guards, writes }: Alongside,
): Promise<Moved> {
  const { platform, store, caller } = context;
  const ofTask = openOn(placed.task.id);
  const ending = cancellation(store, and(ofTask, ne(executions.id, caller.run?.id ?? "")), occasion);
  const start = await startWork(context, placed, occasion, { guards, writes: [ending, ...writes] });
  const stopped = and(ofTask, eq(executions.status, "cancelled"));
  await interrupt(platform, await store.pick(PLACED, executions, stopped));
  return { placed, ...start };
}

/** Starts those of the matching tasks that were held for their dependencies, and wait for none any more. */
export async function release(context: Context, which: SQL): Promise<void> {
  const { store } = context;
  // It is a literal so that the partial index applies.
  const isHeld = sql`${tasks.held} = 1`;
  const ready = await store.pick({ id: tasks.id }, tasks, and(which, isHeld, sql`not ${isBlocked()}`));
  const overtaken = new Failure("conflict", "Another request has started it.");
  for (const { id } of ready) {
    const placed = await readTask(context, id);
    if (!placed) continue;
    const isThis = eq(tasks.id, id);
    const stillHeld = store.has(tasks, and(isThis, isHeld, eq(tasks.stageId, placed.stage.id)), overtaken);
    await startWork(context, placed, "The tasks that this one depends on are done.", {
      guards: [stillHeld],
      writes: [store.update(tasks, isThis, { held: false })],
    }).catch((error) => error === overtaken || Promise.reject(error));
  }
}

const dependsOn = (blockerId: string): SQL =>
  sql`${tasks.id} in (select ${dependencies.taskId} from ${dependencies} where ${dependencies.blockerId} = ${blockerId})`;

/** Moves a task to a stage of any board of its project. Moving it to where it is does nothing. */
export async function moveTo(context: Context, from: PlacedTask, to: Place, stage: Stage): Promise<Moved> {
  const { store } = context;
  const { task } = from;
  if (stage.id === task.stageId) return { placed: from, ...NO_START };
  const values = { boardId: to.board.id, stageId: stage.id, enteredAt: Date.now(), held: false };
  const where = ({ board }: Place, { name }: Stage): string =>
    from.board.id === to.board.id ? name : `${board.name} / ${name}`;
  const way = `from ${where(from, from.stage)} to ${where(to, stage)}`;
  const details = { from: from.stage.name, to: stage.name };
  const { guard, write } = entering(context, stage);
  const placed = { ...to, stage, task: { ...task, ...values } };
  const moved = await displacing(context, placed, `${authorOf(context)} moved the task ${way}.`, {
    guards: [unmoved(store, task), guard],
    writes: [
      store.update(tasks, eq(tasks.id, task.id), values),
      leaving(store, task),
      write,
      addOwnEntry(context, task.id, { kind: "moved", text: `Moved ${way}`, details }),
    ],
  });
  if (stage.done) await release(context, dependsOn(task.id));
  return moved;
}

/** Gives a task to an agent, or to none. Giving it to the one that has it does nothing. */
export async function assign(context: Context, from: PlacedTask, agent: Agent | undefined): Promise<Moved> {
  const { store } = context;
  const { task } = from;
  const values = { agentId: agent?.id ?? null, held: false };
  if (values.agentId === task.agentId) return { placed: from, ...NO_START };
  checkPeopleOnly(context, from.stage, "assign a task in");
  const name = agent?.name ?? "nobody";
  const placed = { ...from, task: { ...task, ...values } };
  return displacing(context, placed, `${authorOf(context)} assigned the task to ${name}.`, {
    guards: [unmoved(store, task)],
    writes: [
      store.update(tasks, eq(tasks.id, task.id), values),
      addOwnEntry(context, task.id, { kind: "assigned", text: `Assigned to ${name}` }),
    ],
  });
}
