import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { workspaceId } from "./access.ts";
import { agentId } from "./agents.ts";
import { executions } from "./executions.ts";

export const NEVERMINED_ENVIRONMENTS = [
  "sandbox",
  "live",
  "staging_sandbox",
  "staging_live",
  "custom",
] as const;
export const PAYMENT_ACTIONS = ["verify", "settle", "settle_failed", "reject"] as const;
export const PAYMENT_STATUSES = [
  "running",
  "settling",
  "settled",
  /** The run failed. */
  "not_charged",
  /** Nevermined refused the settlement. */
  "failed",
  /** Nevermined may or may not have taken the credits. */
  "unknown",
  /** An admin gave up on a settlement that had failed or was unknown. */
  "dismissed",
] as const;

/** How a plan is paid for. */
export interface Rail {
  scheme: string;
  network: string;
}

/** Nevermined's answer to a settlement, which the buyer gets as it is. */
export interface Receipt {
  success: boolean;
  errorReason?: string | undefined;
  payer?: string | undefined;
  transaction: string;
  network: string;
  creditsRedeemed?: string | undefined;
  remainingBalance?: string | undefined;
}

/** The Nevermined plan that an agent's chat is sold under. */
export const paymentPlans = sqliteTable("payment_plans", {
  workspaceId: workspaceId(),
  agentId: agentId().primaryKey(),
  environment: text("environment", { enum: NEVERMINED_ENVIRONMENTS }).notNull(),
  nvmAgentId: text("nvm_agent_id").notNull(),
  nvmPlanId: text("nvm_plan_id").notNull(),
  credits: integer("credits").notNull(),
  enabled: integer("enabled", { mode: "boolean" }).notNull(),
  /** Whether a buyer's run has the agent's tools, which a stranger's otherwise has not. */
  allowTools: integer("allow_tools", { mode: "boolean" }).notNull(),
  /** Null until Nevermined has been asked. */
  rail: text("rail", { mode: "json" }).$type<Rail>(),
  sealed: text("sealed").notNull(),
  createdAt: integer("created_at").notNull(),
  updatedAt: integer("updated_at").notNull(),
});

/** One paid message. */
export const payments = sqliteTable(
  "payments",
  {
    id: text("id").primaryKey(),
    workspaceId: workspaceId(),
    agentId: agentId(),
    executionId: text("execution_id").references(() => executions.id, { onDelete: "set null" }),
    status: text("status", { enum: PAYMENT_STATUSES }).notNull(),
    payer: text("payer").notNull(),
    /** A digest of the payer and the plan: the balance that it draws on. */
    account: text("account").notNull(),
    credits: integer("credits").notNull(),
    tokenDigest: text("token_digest").notNull(),
    /** A digest of the agent and either the idempotency key or the message. */
    requestKey: text("request_key").notNull(),
    fingerprint: text("fingerprint").notNull(),
    /** Until when the same request gets this answer again. Null until the answer has been delivered. */
    replayUntil: integer("replay_until"),
    /** What settling takes, the buyer's token included. It is erased once nothing is left to settle. */
    sealed: text("sealed"),
    receipt: text("receipt", { mode: "json" }).$type<Receipt>(),
    updatedAt: integer("updated_at").notNull(),
  },
  (table) => [
    index("payments_agent").on(table.agentId),
    index("payments_execution").on(table.executionId),
    index("payments_by_token").on(table.requestKey, table.tokenDigest),
    index("payments_by_payer").on(table.requestKey, table.payer),
    index("payments_account").on(table.account, table.status),
    index("payments_unsettled").on(table.workspaceId, table.id).where(sql`status in ('failed', 'unknown')`),
    index("payments_status").on(table.status, table.updatedAt),
  ],
);

export const paymentLog = sqliteTable(
  "payment_log",
  {
    /** It only ever rises, so it tells what happened after a given moment without comparing clocks. */
    id: integer("id").primaryKey({ autoIncrement: true }),
    workspaceId: workspaceId(),
    agentId: agentId(),
    paymentId: text("payment_id").references(() => payments.id, { onDelete: "cascade" }),
    account: text("account"),
    action: text("action", { enum: PAYMENT_ACTIONS }).notNull(),
    transaction: text("tx_hash"),
    remainingBalance: text("remaining_balance"),
    error: text("error"),
    at: integer("at").notNull(),
  },
  (table) => [
    index("payment_log_agent").on(table.agentId, table.workspaceId, table.id),
    index("payment_log_payment").on(table.paymentId),
    index("payment_log_account").on(table.account, table.id),
    index("payment_log_rejections").on(table.at).where(sql`payment_id is null`),
  ],
);
