import { and, desc, eq, inArray, lt, max, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { PAYMENT_ACTIONS, PAYMENT_STATUSES, paymentLog, payments } from "../../schema/payments.ts";
import { agentNames } from "../agents/names.ts";
import { managedByPerson } from "../agents/reach.ts";
import { oneAgent } from "../agents/settings.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { DONE, done, timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging, readPage } from "../calls/paging.ts";
import { Failure, invalidField } from "../failure.ts";
import { among } from "../storage/database.ts";
import { accountIsFree, billOf, logPosition, type Payment, sealBill, UNSETTLED } from "./ledger.ts";
import { planOf, sellerOf } from "./plan.ts";
import { claiming, settleClaimed } from "./settlement.ts";

const pageInput = z.object({
  limit: z.int().min(1).max(200).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "Give the next_cursor of the page before")
    .optional(),
});

const entryView = z.object({
  id: z.int(),
  agent_name: z.string(),
  action: z.enum(PAYMENT_ACTIONS),
  success: z.boolean(),
  payment_id: z.string().nullable(),
  payment_status: z.enum(PAYMENT_STATUSES).nullable().describe("Where the payment stands now"),
  execution_id: z.string().nullable(),
  subscriber_address: z.string().nullable(),
  credits_amount: z.int().nullable(),
  tx_hash: z.string().nullable(),
  remaining_balance: z.string().nullable(),
  error: z.string().nullable(),
  created_at: timestamp,
});

const logPage = z.object({ payments: z.array(entryView), count: z.int(), next_cursor: nextCursor });

async function readLog(
  { store }: Context,
  where: SQL,
  { limit, cursor }: z.output<typeof pageInput>,
): Promise<z.input<typeof logPage>> {
  const query = store
    .select(paymentLog, and(where, cursor ? lt(paymentLog.id, Number(cursor)) : undefined))
    .leftJoin(payments, eq(payments.id, paymentLog.paymentId))
    .orderBy(desc(paymentLog.id));
  const { rows, next_cursor } = await readPage(query, limit, (row) => String(row.payment_log.id));
  const names = await agentNames(
    store,
    rows.map((row) => row.payment_log.agentId),
  );
  const entries = rows.map(({ payment_log: entry, payments: payment }) => ({
    id: entry.id,
    agent_name: names.get(entry.agentId) ?? "",
    action: entry.action,
    success: entry.error === null,
    payment_id: entry.paymentId,
    payment_status: payment?.status ?? null,
    execution_id: payment?.executionId ?? null,
    subscriber_address: payment?.payer ?? null,
    credits_amount: payment?.credits ?? null,
    tx_hash: entry.transaction,
    remaining_balance: entry.remainingBalance,
    error: entry.error,
    created_at: toTimestamp(entry.at),
  }));
  return { payments: entries, count: entries.length, next_cursor };
}

export const getNeverminedPayments = operation({
  name: "get_nevermined_payments",
  description: "Read an agent's payment log, newest first.",
  access: "member",
  group: "read",
  route: "GET /api/nevermined/agents/:agent_name/payments",
  tool: true,
  input: oneAgent.extend(pageInput.shape),
  output: logPage,
  target: managedByPerson,
  handler: (context, page, agent) => readLog(context, eq(paymentLog.agentId, agent.id), page),
});

const listSettlementFailures = operation({
  name: "list_settlement_failures",
  description:
    "List the payments whose settlement failed or has an unknown outcome, each by its last log entry.",
  access: "admin",
  group: "read",
  route: "GET /api/nevermined/settlement-failures",
  input: pageInput.extend({ cursor: paging.cursor }),
  output: logPage,
  async handler(context, { limit, cursor = "~" }) {
    const { store } = context;
    const { id } = payments;
    const query = store.pick({ id }, payments, and(UNSETTLED, lt(id, cursor))).orderBy(desc(id));
    const { rows, next_cursor } = await readPage(query, limit, (row) => row.id);
    const theirs = among(
      paymentLog.paymentId,
      rows.map((row) => row.id),
    );
    const latest = store.pick({ id: max(paymentLog.id) }, paymentLog, theirs).groupBy(paymentLog.paymentId);
    return { ...(await readLog(context, inArray(paymentLog.id, latest), { limit })), next_cursor };
  },
});

const oneEntry = z.object({ log_id: z.int().describe("The `id` of an entry in the payment log") });
const SETTLED_MEANWHILE = new Failure("conflict", "The payment has changed meanwhile. Look at it again.");

async function unsettledPayment({ store }: Context, { log_id }: z.output<typeof oneEntry>): Promise<Payment> {
  const ofEntry = store.pick({ id: paymentLog.paymentId }, paymentLog, eq(paymentLog.id, log_id));
  const payment = await store.select(payments, sql`${payments.id} in ${ofEntry}`).get();
  if (!payment) throw new Failure("not_found", `The log has no entry ${log_id} with a payment.`);
  if (payment.status === "failed" || payment.status === "unknown") return payment;
  throw new Failure("conflict", `The payment is "${payment.status}", so there is nothing to settle.`);
}

/** The bill with the seller's key of today, since the old one may be why it failed. */
async function renewedBill({ platform: { settings }, store }: Context, payment: Payment): Promise<string> {
  const bill = await billOf(settings, payment);
  const plan = await planOf(store, payment.agentId);
  const seller = plan && (await sellerOf(settings, plan));
  return sealBill(settings, payment.id, seller?.api === bill.seller.api ? { ...bill, seller } : bill);
}

export const retrySettlement = operation({
  name: "retry_settlement",
  description: "Send a payment's settlement to Nevermined again.",
  access: "admin",
  group: "write",
  route: "POST /api/nevermined/retry-settlement/:log_id",
  input: oneEntry.extend({
    confirm_not_charged: z.boolean().default(false).describe("Needed where the outcome is unknown"),
  }),
  output: z.object({
    status: z.enum(["settled", "failed", "unknown"]),
    tx_hash: z.string().nullable(),
    error: z.string().nullable(),
  }),
  target: unsettledPayment,
  async handler(context, { confirm_not_charged }, payment) {
    const { platform, store } = context;
    if (payment.status === "unknown" && !confirm_not_charged) {
      const problem = "The buyer may have been charged. Check with Nevermined, and set this if they were not";
      throw invalidField("confirm_not_charged", problem, "conflict");
    }
    const [[claimed]] = await commit(context, {
      guards: accountIsFree(platform, payment.account, await logPosition(platform)),
      writes: [claiming(store, payment, await renewedBill(context, payment))],
      event: { action: "payment.retried", target: payment.id, details: { was: payment.status } },
    });
    if (!claimed) throw SETTLED_MEANWHILE;
    const outcome = await settleClaimed(platform, claimed);
    return outcome.status === "settled"
      ? { status: outcome.status, tx_hash: outcome.receipt.transaction, error: null }
      : { ...outcome, tx_hash: null };
  },
});

export const dismissSettlement = operation({
  name: "dismiss_settlement",
  description:
    "Give up on settling a payment, and erase the buyer's token. The buyer can collect the answer.",
  access: "admin",
  group: "write",
  route: "DELETE /api/nevermined/settlement-failures/:log_id",
  input: oneEntry,
  output: done,
  target: unsettledPayment,
  async handler(context, _input, { id, status }) {
    const { store } = context;
    const itself = and(eq(payments.id, id), UNSETTLED);
    await commit(context, {
      guards: [store.has(payments, itself, SETTLED_MEANWHILE)],
      writes: [store.update(payments, itself, { status: "dismissed", sealed: null, updatedAt: Date.now() })],
      event: { action: "payment.dismissed", target: id, details: { was: status } },
    });
    return DONE;
  },
});

export const paymentLogOperations = [
  getNeverminedPayments,
  listSettlementFailures,
  retrySettlement,
  dismissSettlement,
];
