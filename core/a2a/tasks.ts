// An inbound task is an execution, so any isolate can read, follow or cancel it.

import { type Artifact, type Message, Role, type Task, TaskState } from "@a2a-js/sdk";
import { and, desc, eq, gte, inArray, lt, min, type SQL, sql } from "drizzle-orm";
import { a2aTallies, a2aTasks } from "../../schema/a2a.ts";
import { EXECUTION_STATUSES, executions } from "../../schema/executions.ts";
import type { Agent } from "../agents/agent.ts";
import type { Context } from "../calls/context.ts";
import { toTimestamp } from "../calls/fields.ts";
import { perform } from "../calls/perform.ts";
import { accept, newExecutionId, termsOf } from "../executions/accept.ts";
import { chatWithAgent } from "../executions/chat-operations.ts";
import { conversationOf } from "../executions/conversation.ts";
import type { Execution } from "../executions/run.ts";
import { Failure } from "../failure.ts";
import { dayOf, totalOf } from "../storage/tallies.ts";
import { textPart } from "./parts.ts";

const SENT_BEFORE = new Failure("conflict", "This message has been sent before.");

const STATES: Record<Execution["status"], TaskState> = {
  queued: TaskState.TASK_STATE_SUBMITTED,
  running: TaskState.TASK_STATE_WORKING,
  success: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  cancelled: TaskState.TASK_STATE_CANCELED,
  skipped: TaskState.TASK_STATE_REJECTED,
};

/** One caller's dealings with one agent. */
export interface Desk {
  context: Context;
  agent: Agent;
}

export interface Filter {
  contextId?: string | undefined;
  state?: TaskState | undefined;
  changedSince?: number | undefined;
}

export type TaskRow = Awaited<ReturnType<typeof selectTasks>>[number];

const holderOf = ({ context, agent }: Desk): string => conversationOf(context.caller, agent);

const held = (desk: Desk, where: SQL | undefined) => and(eq(a2aTasks.holder, holderOf(desk)), where);

const ITS_EXECUTION = eq(executions.id, a2aTasks.id);

/** A list leaves the long texts unread unless they are wanted. */
function selectTasks(desk: Desk, where: SQL | undefined, texts = { history: true, artifacts: true }) {
  const { id, contextId, messageId } = a2aTasks;
  const fields = {
    id,
    contextId,
    messageId,
    status: executions.status,
    error: executions.error,
    changedAt: a2aTasks.changedAt,
    message: sql<string | null>`${texts.history ? executions.message : null}`,
    response: sql<string | null>`${texts.artifacts ? executions.response : null}`,
  };
  return desk.context.store.pick(fields, a2aTasks, where).innerJoin(executions, ITS_EXECUTION);
}

export const findTask = (desk: Desk, id: string): Promise<TaskRow | undefined> =>
  selectTasks(desk, held(desk, eq(a2aTasks.id, id))).get();

/** The matching tasks that are older than `after`, newest first, and how many match in all. */
export async function listTasks(
  desk: Desk,
  { contextId, state, changedSince }: Filter,
  page: { after: string; limit: number; history: boolean; artifacts: boolean },
): Promise<{ rows: TaskRow[]; total: number }> {
  const { store } = desk.context;
  // Naming every state lets one index serve with and without that filter.
  const statuses = EXECUTION_STATUSES.filter((status) => !state || STATES[status] === state);
  const which = and(
    eq(a2aTallies.holder, holderOf(desk)),
    eq(a2aTallies.contextId, contextId ?? ""),
    inArray(a2aTallies.status, statuses),
  );
  const { id, status, changedAt } = a2aTasks;
  const matches = held(
    desk,
    and(contextId ? eq(a2aTasks.contextId, contextId) : undefined, inArray(status, statuses)),
  );
  const changedAfter = (time: number) => {
    const days = and(which, gte(a2aTallies.day, dayOf(time)));
    const oldest = store.pick({ id: min(a2aTallies.firstId) }, a2aTallies, days);
    return and(gte(id, oldest), sql`+${changedAt} >= ${time}`);
  };
  const unread = and(
    matches,
    page.after ? lt(id, page.after) : undefined,
    changedSince ? changedAfter(changedSince) : undefined,
  );
  const ids = store.pick({ id }, a2aTasks, unread).orderBy(desc(id)).limit(page.limit);
  // The plus sign leaves the index of times to be read along.
  const where = held(desk, sql`+(${matches})`);
  const tallied = { table: a2aTasks, where, time: changedAt, tallies: a2aTallies, which };
  const [rows, [all]] = await Promise.all([
    selectTasks(desk, inArray(id, ids), page).orderBy(desc(id)),
    totalOf(store, tallied, changedSince || undefined),
  ]);
  return { rows, total: all?.total ?? 0 };
}

/** Queues a turn of the context's conversation, unless this message has been sent before, and gives its task. */
export async function startTask(
  desk: Desk,
  { messageId, contextId, text }: { messageId: string; contextId: string; text: string },
): Promise<TaskRow> {
  const { agent } = desk;
  const isRepeat = held(desk, eq(a2aTasks.messageId, messageId));
  const first = await selectTasks(desk, isRepeat).get();
  if (first) return first;

  async function handler(context: Context) {
    const { platform, caller, store } = context;
    const id = newExecutionId();
    const conversationId = conversationOf(caller, agent, `a2a ${contextId}`);
    const turn = { id, trigger: "a2a" as const, message: text, conversationId, lane: conversationId };
    await accept(platform, agent, [{ ...(await termsOf(context, agent)), ...turn }], {
      guards: [store.lacks(a2aTasks, isRepeat, SENT_BEFORE)],
      referring: [store.insert(a2aTasks, { id, holder: holderOf(desk), contextId, messageId })],
    });
    return { status: "accepted" as const, agent: agent.name, execution_id: id, message: "An A2A task." };
  }
  // It takes the road as `chat_with_agent`, so that tool's rules, approvals and limits bind it too.
  const asChat = { ...chatWithAgent, target: async () => agent, handler };
  await perform(desk.context, asChat, { agent_name: agent.name, message: text }).catch((error) => {
    if (error !== SENT_BEFORE) throw error;
  });
  return (await selectTasks(desk, isRepeat).get()) as TaskRow;
}

export function describeTask(row: TaskRow, historyLength = Infinity): Task {
  const { id, contextId, message, response, error } = row;
  const extras = { metadata: undefined, extensions: [] };
  const said = (role: Role, messageId: string, text: string): Message => ({
    ...extras,
    role,
    messageId,
    contextId,
    taskId: id,
    parts: [textPart(text)],
    referenceTaskIds: [],
  });
  const reply = (text: string): Artifact => ({
    ...extras,
    artifactId: "reply",
    name: "reply",
    description: "",
    parts: [textPart(text)],
  });
  return {
    id,
    contextId,
    status: {
      state: STATES[row.status],
      message: error === null ? undefined : said(Role.ROLE_AGENT, `${id}-error`, error),
      timestamp: toTimestamp(row.changedAt),
    },
    artifacts: response === null ? [] : [reply(response)],
    history: message === null || historyLength < 1 ? [] : [said(Role.ROLE_USER, row.messageId, message)],
    metadata: undefined,
  };
}
