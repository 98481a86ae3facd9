import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { type Grant, workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";

export const EXECUTION_STATUSES = ["queued", "running", "success", "failed", "cancelled", "skipped"] as const;
export const TRIGGERS = [
  "chat",
  "task",
  "fan_out",
  "loop",
  "room",
  "a2a",
  "schedule",
  "manual",
  "validation",
  "reminder",
  "event",
  "operator_response",
  "paid",
  "board",
  "channel",
  "phone",
] as const;
export const LOG_KINDS = ["note", "assistant", "tool_call", "tool_result"] as const;

/** A person or an agent, and the key that they asked with. */
export interface Asker {
  id: string;
  key: { id: string; name: string } | null;
  /** Set for someone who came with no key: the address that they proved, if any, and the agent that they came to. */
  guest?: {
    email: string | null;
    agentId: string;
    /** Whether others read the reply too. */
    inGroup?: boolean;
  };
  /** Set for an agent that asked from a board run. Work for itself, or for an agent that an agent made, stays bound to that place. */
  posting?: Posting;
}

/** Everyone whose request led to some work, from the first on. Their rules and limits bind it too. */
export const askers = () => text("askers", { mode: "json" }).$type<Asker[]>().notNull().default([]);

/** Where on a board an execution works, as things stood when it was accepted. Its `sourceId` is the task's id too. */
export interface Posting {
  /** The agent that was started there. */
  agentId: string;
  projectId: string;
  boardId: string;
  taskId: string;
  stageId: string;
  /** The stage's name, which is what an agent's settings know it by. */
  stage: string;
  environment: string | null;
  /** Shared by all the runs that agents set off from one act of a person. */
  chain: string;
}

export const executions = sqliteTable(
  "executions",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    agentId: agentId(),
    status: text("status", { enum: EXECUTION_STATUSES }).notNull(),
    trigger: text("trigger", { enum: TRIGGERS }).notNull(),
    /** The fan-out, loop, schedule or other thing that it is a part of. */
    sourceId: text("source_id"),
    /** What its fan-out's caller named it. */
    taskId: text("task_id"),
    /** Set on a board run. */
    posting: text("posting", { mode: "json" }).$type<Posting>(),
    /** The person or agent who asked for it. */
    requesterId: text("requester_id"),
    askers: askers(),
    /** The conversation that its reply joins. It is a turn, and sees those before it, if that is also its lane. */
    conversationId: text("conversation_id"),
    /** Executions in one lane start in order, `lane_width` at a time. A conversation is a lane of width one. */
    lane: text("lane").notNull(),
    laneWidth: integer("lane_width").notNull(),
    /** The name of the object that drives it. One that was recorded as ended, and never ran, has none. */
    slot: text("slot").notNull().default(""),
    /** It stays queued until this time. */
    notBefore: integer("not_before"),
    /** How many agents' runs led to this one. */
    depth: integer("depth").notNull(),
    /** Patchbay's address as the requester knew it, for links. */
    origin: text("origin").notNull(),
    model: text("model"),
    timeoutSeconds: integer("timeout_seconds").notNull(),
    /** What it may spend, where that could be less than the agent's own limit. */
    maxCostUsd: real("max_cost_usd"),
    /** The agent's grants when the execution started. For a board run, those of its stage. */
    grants: text("grants", { mode: "json" }).$type<Grant[]>(),
    /** What the requester narrowed them to. */
    allowed: text("allowed", { mode: "json" }).$type<Grant[]>(),
    createdAt: integer("created_at").notNull(),
    startedAt: integer("started_at"),
    completedAt: integer("completed_at"),
    /** Whether its end is still to be passed on to what waits for it. */
    open: integer("open", { mode: "boolean" }).notNull().default(true),
    modelUsed: text("model_used"),
    inputTokens: integer("input_tokens").notNull().default(0),
    outputTokens: integer("output_tokens").notNull().default(0),
    /** US dollars. Null when the model's prices are unknown. */
    cost: real("cost"),
    contextUsed: integer("context_used"),
    contextMax: integer("context_max"),
    errorCode: text("error_code"),
    // The long texts come last, so that dispatching never reads them.
    error: text("error"),
    systemPrompt: text("system_prompt"),
    message: text("message").notNull(),
    response: text("response"),
    /** What came of the verbs in its reply, for the agent's next turn. */
    systemMessage: text("system_message"),
  },
  (table) => [
    index("executions_workspace").on(table.workspaceId, table.id),
    index("executions_agent").on(table.agentId, table.id),
    // Without the workspace in it, the planner would rather read all of a workspace's executions.
    index("executions_status").on(table.agentId, table.status, table.workspaceId, table.id),
    index("executions_requester").on(table.agentId, table.requesterId, table.workspaceId, table.id),
    index("executions_source").on(table.sourceId, table.id).where(sql`source_id is not null`),
    index("executions_source_open")
      .on(table.sourceId, table.workspaceId)
      .where(sql`open = 1 and source_id is not null`),
    index("executions_conversation").on(table.conversationId).where(sql`conversation_id is not null`),
    index("executions_age").on(table.createdAt),
    index("executions_activity").on(table.agentId, table.createdAt, table.trigger, table.status),
    index("executions_fan_outs").on(table.workspaceId, table.sourceId).where(sql`task_id is not null`),
    index("executions_open").on(table.slot).where(sql`open = 1`),
  ],
);

export const executionLog = sqliteTable(
  "execution_log",
  {
    executionId: text("execution_id")
      .notNull()
      .references(() => executions.id, { onDelete: "cascade" }),
    line: integer("line").notNull(),
    workspaceId: workspaceId(),
    at: integer("at").notNull(),
    kind: text("kind", { enum: LOG_KINDS }).notNull(),
    text: text("text").notNull(),
  },
  (table) => [primaryKey({ columns: [table.executionId, table.line] })],
);

/** Recent requests for work, so that one that is sent again joins the first. */
export const requests = sqliteTable(
  "requests",
  {
    /** A digest of the caller and either the idempotency key or the arguments. */
    key: text("key").primaryKey(),
    workspaceId: workspaceId(),
    /** A digest of the arguments. */
    fingerprint: text("fingerprint").notNull(),
    /** Whether the caller gave an idempotency key. */
    explicit: integer("explicit", { mode: "boolean" }).notNull(),
    /** The execution or fan-out that it started. */
    workId: text("work_id").notNull(),
    expiresAt: integer("expires_at").notNull(),
  },
  (table) => [index("requests_expiry").on(table.expiresAt), index("requests_work").on(table.workId)],
);
