// What an agent has said and done lately.

import { and, count, desc, eq, gte, inArray, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import { executionLog, executions } from "../../schema/executions.ts";
import { HOUR } from "../../schema/time.ts";
import { usableAgent, usableBy } from "../agents/reach.ts";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { idPrefixAt } from "../ids.ts";
import { among } from "../storage/database.ts";
import { sift } from "../storage/sift.ts";
import { conversationOf, sessionName } from "./conversation.ts";
import { AGENT_NAME, abridged, executionView, PAGE_LENGTH, visibleHistory } from "./describe.ts";
import { clamped } from "./operations.ts";
import { delivered } from "./resends.ts";
import { type Execution, hasEnded } from "./run.ts";

const LOGGED_EXECUTIONS = 100;

const chatMessage = executionView.pick({ execution_id: true, status: true, next_offset: true }).extend({
  role: z
    .enum(["user", "assistant", "system"])
    .describe("A system message has the results of a reply's verbs"),
  content: z.string(),
  timestamp,
  error: z.string().optional().describe("Why a message got no reply"),
});

export type ChatMessage = z.input<typeof chatMessage>;

function messagesOf(turn: Execution, length: number): ChatMessage[] {
  const { id, status, message, response, error, createdAt, completedAt, systemMessage } = turn;
  const about = { execution_id: id, status };
  const asked: ChatMessage = {
    role: "user",
    content: message,
    timestamp: toTimestamp(createdAt),
    ...about,
    error: error ?? undefined,
  };
  if (completedAt === null) return [asked];
  const ended = { timestamp: toTimestamp(completedAt), ...about };
  const told: ChatMessage[] = systemMessage ? [{ role: "system", content: systemMessage, ...ended }] : [];
  if (response === null) return [asked, ...told];
  const next_offset = response.length > length ? length : undefined;
  return [asked, { role: "assistant", content: response.slice(0, length), ...ended, next_offset }, ...told];
}

/** As many items from the start as one result can hold, and at least one. */
function withinPage<Item>(items: Item[], lengthOf: (item: Item) => number): Item[] {
  let room = PAGE_LENGTH;
  return items.filter((item, index) => {
    room -= lengthOf(item);
    return room >= 0 || index === 0;
  });
}

export const getChatHistory = operation({
  name: "get_chat_history",
  description:
    "Read the latest messages of your conversation with an agent, oldest first. For earlier ones, pass the first one's execution_id as `before`.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/chat/history",
  tool: true,
  input: z.object({
    agent_name: z.string(),
    chat_session_id: sessionName,
    limit: clamped(50, 100).describe("The most turns to read"),
    before: z.string().optional(),
  }),
  output: z.array(chatMessage),
  target: usableAgent,
  async handler(context, { chat_session_id, limit, before }, agent) {
    const length = PAGE_LENGTH / 2;
    const where = and(
      eq(executions.conversationId, conversationOf(context.caller, agent, chat_session_id)),
      before ? lt(sql`rowid`, sql`(select rowid from executions where id = ${before})`) : undefined,
    );
    const latest = await context.store
      .pick(
        {
          ...abridged(length),
          systemMessage: sql<string | null>`substr(${executions.systemMessage}, 1, ${length / 2})`,
        },
        executions,
        where,
      )
      .orderBy(desc(sql`rowid`))
      .limit(limit);
    const turns = withinPage(
      latest,
      ({ message, response, systemMessage }) => [message, response, systemMessage].join("").length,
    );
    await delivered(context, ...turns.filter(hasEnded).map(({ id }) => id));
    return turns.reverse().flatMap((turn) => messagesOf(turn, length));
  },
});

const getAgentLogs = operation({
  name: "get_agent_logs",
  description: "Read the last lines that an agent's recent executions have logged, as text.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/logs",
  tool: true,
  input: z.object({ agent_name: z.string(), lines: clamped(100, 1000) }),
  output: z.string(),
  target: usableAgent,
  async handler(context, { lines }, agent) {
    const { store, caller } = context;
    const { id } = executions;
    const select = (where: SQL | undefined) => store.pick({ id }, executions, where);
    const history = { table: executions, key: id, ...visibleHistory(caller, agent), select };
    const recent = (await sift(context, history, { limit: LOGGED_EXECUTIONS })).rows.map((row) => row.id);
    const latest = await store
      .select(executionLog, among(executionLog.executionId, recent))
      .orderBy(desc(executionLog.at), desc(executionLog.line))
      .limit(lines);
    const texts = latest.map(
      ({ at, executionId, kind, text }) => `${toTimestamp(at)} ${executionId} ${kind}: ${text}`,
    );
    return (
      withinPage(texts, ({ length }) => length)
        .reverse()
        .join("\n") || "Nothing has been logged yet."
    );
  },
});

const counts = z.record(z.string(), z.int());

type Counted = { count: number };

const total = (rows: Counted[]): number => rows.reduce((sum, row) => sum + row.count, 0);

function tally<Row, Value>(
  rows: Row[],
  key: (row: Row) => string,
  value: (rows: Row[]) => Value,
): Record<string, Value> {
  return Object.fromEntries([...Map.groupBy(rows, key)].map(([name, some]) => [name, value(some)]));
}

const getAgentActivitySummary = operation({
  name: "get_agent_activity_summary",
  description: "Count recent executions by trigger and status, for one agent or for all that you may use.",
  access: "member",
  group: "read",
  route: "GET /api/activities/summary",
  tool: true,
  input: z.object({ agent_name: z.string().optional(), hours: clamped(24, 168) }),
  output: z.object({
    agent_name: z.string(),
    hours: z.int(),
    total_activities: z.int(),
    by_type: z.record(z.string(), counts),
    by_agent: counts.optional(),
  }),
  target: async (context, input) => (input.agent_name ? usableAgent(context, input) : undefined),
  async handler({ store, caller }, { hours }, agent) {
    const { agentId, trigger, status, createdAt } = executions;
    const whose = agent
      ? eq(agentId, agent.id)
      : inArray(agentId, store.pick({ id: agents.id }, agents, usableBy(caller)));
    const since = Date.now() - hours * HOUR;
    // Ids sort by time, which bounds the search when it goes by the workspace and not by an agent.
    const recent = and(
      gte(createdAt, since),
      agent ? undefined : gte(executions.id, `ex_${idPrefixAt(since)}`),
    );
    const rows = await store
      .pick({ name: AGENT_NAME, trigger, status, count: count() }, executions, and(whose, recent))
      .groupBy(agentId, trigger, status);
    return {
      agent_name: agent?.name ?? "all",
      hours,
      total_activities: total(rows),
      by_type: tally(
        rows,
        (row) => row.trigger,
        (some) => tally(some, (row) => row.status, total),
      ),
      by_agent: agent ? undefined : tally(rows, (row) => row.name, total),
    };
  },
});

export const historyOperations = [getChatHistory, getAgentLogs, getAgentActivitySummary];
