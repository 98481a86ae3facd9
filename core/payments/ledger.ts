import { and, eq, gt, inArray, max, notExists, type SQLWrapper, sql } from "drizzle-orm";
import { paymentLog, payments } from "../../schema/payments.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import { everyWorkspace } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";
import type { Store } from "../storage/store.ts";
import { seal, unseal } from "../vault/seal.ts";
import type { Charge, Seller } from "./nevermined.ts";

export type Payment = typeof payments.$inferSelect;
type Entry = Pick<typeof paymentLog.$inferInsert, "action" | "transaction" | "remainingBalance" | "error">;

/** All that settling takes. It is kept with the payment, so a change of the plan meanwhile does not touch it. */
export interface Bill {
  seller: Seller;
  charge: Charge;
}

const OPEN: Payment["status"][] = ["running", "settling"];

export const isOpen = ({ status }: Payment): boolean => OPEN.includes(status);
/** Spelt as in the index `payments_unsettled`, which parameters would not match. */
export const UNSETTLED = sql`${payments.status} in ('failed', 'unknown')`;

export const ACCOUNT_BUSY = new Failure(
  "agent_busy",
  "Another call of this payer is still under way. Nothing was charged. Try again when it has ended.",
).with({ retry_after_seconds: 5 });

export const sealBill = (settings: Settings, id: string, bill: Bill): Promise<string> =>
  seal(settings, `payment ${id}`, bill);

export const billOf = (settings: Settings, { id, sealed }: Payment): Promise<Bill> =>
  unseal(settings, `payment ${id}`, sealed ?? "");

export function logging(store: Store, payment: Pick<Payment, "id" | "agentId" | "account">, entry: Entry) {
  const { id: paymentId, agentId, account } = payment;
  return store.insert(paymentLog, { ...entry, paymentId, agentId, account, at: Date.now() });
}

/** Where the log stands. Take it before verifying, and give it to `accountIsFree`. */
export async function logPosition(platform: Platform): Promise<number> {
  const last = await everyWorkspace(platform)
    .select({ id: max(paymentLog.id) })
    .from(paymentLog)
    .get();
  return last?.id ?? 0;
}

/** One plan can sell agents of several workspaces, and its balances are shared among them. */
export function openOn(platform: Platform, account: string) {
  return everyWorkspace(platform)
    .select({ id: payments.id })
    .from(payments)
    .where(and(eq(payments.account, account), inArray(payments.status, OPEN)));
}

const none = (rows: SQLWrapper): Guard => ({ holds: notExists(rows), failure: ACCOUNT_BUSY });

/**
 * Verifying holds no credit back, so any number of calls could pass on the last one. An account therefore has one
 * payment open at a time, and a verification counts only if the account has not been drawn on since it was sent.
 */
export function accountIsFree(platform: Platform, account: string, verifiedAt: number): Guard[] {
  const later = everyWorkspace(platform)
    .select({ id: paymentLog.id })
    .from(paymentLog)
    .where(and(eq(paymentLog.account, account), gt(paymentLog.id, verifiedAt)));
  return [none(openOn(platform, account)), none(later)];
}
