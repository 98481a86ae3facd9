// A call that needs approval is an item in the operator queue. Nothing is held open: the caller makes the call again.

import { and, eq, exists, not, notExists, type SQL, sql } from "drizzle-orm";
import { operatorItems as items, itemTallies } from "../../schema/inbox.ts";
import { wakeClock } from "../agents/wake-clock.ts";
import { excerptJson } from "../audit/excerpt.ts";
import { batchAnnouncing } from "../calls/announce.ts";
import { credentialOf } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { toTimestamp } from "../calls/fields.ts";
import { Failure } from "../failure.ts";
import { digest, newId } from "../ids.ts";
import { totalOfItems } from "../inbox/find.ts";
import { approvalNews, type Item, type NewItem, newItemId, raise, senderOf } from "../inbox/items.ts";
import { publicUrl } from "../instance/address.ts";
import { type JsonObject, parseJson, readableJson, revealHidden, sortedJson } from "../json.ts";
import { scrubJson } from "../scrub.ts";
import { keepOnly } from "../secrets.ts";
import type { Rule } from "./in-force.ts";

export const APPROVE = "approve";
const MAX_PENDING = 50;
const MAX_ARGUMENTS_KILOBYTES = 256;

export interface HeldCall {
  rule: Rule;
  server: { id: string; name: string };
  name: string;
  args: JsonObject;
  /** For a tool that takes secrets, the only arguments to show. */
  audited?: readonly string[];
  round?: string;
}

/** What an approval is for: this tool, with these arguments in any order, under this credential. */
function digestOf({ caller }: Context, { server, name, args, round }: HeldCall): string {
  return digest(sortedJson([credentialOf(caller), server.id, name, args, round]));
}

/** Whether an item still speaks for its call. An approval lasts from when it was given, and a refusal until expiry. */
function stands({ approvalMinutes }: Rule): SQL {
  const end = sql`iif(${items.response} = ${APPROVE}, ${items.respondedAt} + ${approvalMinutes * 60_000}, ${items.expiresAt})`;
  return sql`(${items.status} <> 'cancelled' and ${end} > ${Date.now()})`;
}

const standingFor = (context: Context, call: HeldCall): SQL | undefined =>
  and(eq(items.callDigest, digestOf(context, call)), stands(call.rule));

export const isApproved = (item: Item): boolean => item.response === APPROVE;

export function findApproval(context: Context, call: HeldCall): Promise<Item | undefined> {
  return context.store.select(items, standingFor(context, call)).get();
}

/** Spends the call's approval, if it has one. It is one statement, so of two retries that race only one gets it. */
export async function takeApproval(context: Context, call: HeldCall): Promise<Item | undefined> {
  const approved = and(standingFor(context, call), eq(items.response, APPROVE));
  // An agent that has come back by itself need not be woken.
  const spent = {
    callDigest: null,
    callArguments: null,
    status: "acknowledged",
    acknowledgedAt: Date.now(),
    dueAt: null,
  } as const;
  const [item] = await context.store.update(items, approved, spent).returning();
  return item;
}

/** Lets a spent approval serve for a call that was never sent, or for the next round of one that is not over. */
export async function reopenApproval(context: Context, item: Item, call: HeldCall): Promise<void> {
  const { store } = context;
  const callDigest = digestOf(context, call);
  const unclaimed = notExists(store.select(items, eq(items.callDigest, callDigest)));
  await store.update(items, and(eq(items.id, item.id), unclaimed), { callDigest, acknowledgedAt: null });
}

/** Text, so that every number keeps its digits, with the characters that hide or reorder others written as escapes. */
const readable = (args: unknown): string => revealHidden(readableJson(args));

function exactly(args: JsonObject): string {
  const text = readable(args);
  if (Buffer.byteLength(text) <= MAX_ARGUMENTS_KILOBYTES * 1024) return text;
  throw new Failure(
    "too_large",
    `This call needs approval, and arguments of over ${MAX_ARGUMENTS_KILOBYTES} KB cannot be put before a person.`,
  );
}

function itemFor(context: Context, call: HeldCall): NewItem {
  const { caller } = context;
  const { rule, server, name, audited } = call;
  const args = scrubJson(caller.workspace.id, audited ? keepOnly(audited, call.args) : call.args);
  const sender = senderOf(caller);
  const reason = `The rule "${rule.name}" asks for approval. ${rule.description ?? ""}`.trim();
  return {
    ...sender,
    requestId: `call_${newId()}`,
    type: "approval",
    priority: "high",
    title: `${sender.requesterName} wants to call ${server.name}@${name}`,
    question: `${reason}\nOnce it is approved, the caller can make this call again, with the same arguments, and it runs once.`,
    options: [APPROVE, "reject"],
    context: caller.key && { key: caller.key.name },
    proposal: { server: server.name, tool: name, arguments_json: readable(parseJson(excerptJson(args))) },
    callArguments: exactly(args),
    expiresAt: Date.now() + rule.approvalMinutes * 60_000,
    reaction: caller.agent ? "wake_agent" : null,
    callDigest: digestOf(context, call),
    callCredential: credentialOf(caller),
  };
}

/** Puts the call before the admins, unless it is there already. */
export async function requestApproval(context: Context, call: HeldCall): Promise<Item> {
  const { platform, store, caller } = context;
  const wanted = { id: newItemId(), ...itemFor(context, call) };
  const callDigest = digestOf(context, call);
  const isThis = eq(items.callDigest, callDigest);
  const waiting = totalOfItems(
    store,
    and(eq(itemTallies.callCredential, credentialOf(caller)), eq(itemTallies.status, "pending")),
  );
  const isAmongThem = exists(store.select(items, and(isThis, eq(items.status, "pending"))));
  const tooMany = new Failure("rate_limited", `${MAX_PENDING} of your calls already wait for approval.`);
  const [, [raised], [item]] = await batchAnnouncing(
    platform,
    approvalNews(caller.workspace.id, wanted, notExists(store.select(items, standingFor(context, call)))),
    [
      store.update(items, and(isThis, not(stands(call.rule))), { callDigest: null }),
      raise(store, wanted),
      store.select(items, isThis),
    ],
    [{ holds: sql`${waiting} - ${isAmongThem} < ${MAX_PENDING}`, failure: tooMany }],
  );
  if (raised) await wakeClock(platform, caller.workspace.id);
  return item as Item;
}

/** What a caller is told whose call has no approval to spend: that it was refused, or else a receipt. */
export async function withheld(
  { platform, origin }: Context,
  { rule }: HeldCall,
  item: Item,
): Promise<Failure> {
  if (item.response !== null && !isApproved(item)) {
    const refusal = `${item.respondedBy} refused this call. ${item.responseText ?? ""}`;
    return new Failure("access_denied", refusal.trim());
  }
  const url = `${await publicUrl(platform, origin)}/inbox/${item.id}`;
  const sentences = [
    `This call has not run: the rule "${rule.name}" needs an admin to approve it, at ${url}`,
    "Once it is approved, make the same call again with the same arguments, and it runs once.",
    rule.description,
  ];
  return new Failure("approval_required", sentences.filter(Boolean).join("\n")).with({
    approval_id: item.id,
    approval_url: url,
    request_id: item.requestId,
    expires_at: toTimestamp(item.expiresAt),
  });
}
