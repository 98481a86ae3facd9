import { and, eq, type SQL } from "drizzle-orm";
import { operatorItems, type REACTIONS } from "../../schema/inbox.ts";
import type { Agent } from "../agents/agent.ts";
import type { Announcement } from "../calls/announce.ts";
import type { Caller } from "../calls/caller.ts";
import { toTimestamp } from "../calls/fields.ts";
import { newId } from "../ids.ts";
import type { Platform } from "../platform.ts";
import type { Store } from "../storage/store.ts";

export type Item = typeof operatorItems.$inferSelect;

export type NewItem = Pick<
  Item,
  "requesterId" | "requesterName" | "requestId" | "type" | "priority" | "title"
> &
  Partial<
    Pick<
      Item,
      | "id"
      | "agentId"
      | "executionId"
      | "question"
      | "options"
      | "context"
      | "proposal"
      | "addressee"
      | "expiresAt"
      | "reaction"
      | "callCredential"
      | "callDigest"
      | "callArguments"
    >
  >;

/** Each hears, at least once, of every item that names it and is no longer pending. */
export type Reactions = Record<(typeof REACTIONS)[number], (platform: Platform, item: Item) => Promise<void>>;

export const PLATFORM = { requesterId: "patchbay", requesterName: "Patchbay" };

/** The columns that say who something in the inbox comes from. */
export function senderOf({ agent, user, run }: Caller) {
  const { id, name } = agent ?? user;
  return { requesterId: id, requesterName: name, agentId: agent?.id ?? null, executionId: run?.id ?? null };
}

export const newItemId = (): string => `opq_${newId()}`;

export function requested(requesterId: string, requestId: string): SQL | undefined {
  return and(eq(operatorItems.requesterId, requesterId), eq(operatorItems.requestId, requestId));
}

/**
 * The write that puts an item in the queue, unless its requester has used the `requestId` before. It returns the item
 * if it is new. After one that expires, call `wakeClock`.
 */
export function raise(store: Store, item: NewItem) {
  return store
    .insert(operatorItems, {
      id: newItemId(),
      ...item,
      status: "pending",
      dueAt: item.expiresAt,
      createdAt: Date.now(),
    })
    .onConflictDoNothing()
    .returning();
}

/** The news of an approval that is about to be raised. Its details stay behind the link, since they can be secret. */
export function approvalNews(
  workspaceId: string,
  item: NewItem & Pick<Item, "id">,
  when: SQL,
): Announcement[] {
  const { id, type, title, requesterName, expiresAt } = item;
  if (type !== "approval") return [];
  const data = { id, title, requester: requesterName, expires_at: toTimestamp(expiresAt) };
  return [
    {
      workspaceId,
      when,
      data,
      type: "approval.requested",
      text: `Approval needed: ${title}`,
      path: `/inbox/${id}`,
    },
  ];
}

/** The write with which Patchbay itself tells those in charge of an agent that something went wrong. */
export function alert(
  store: Store,
  agent: Pick<Agent, "id">,
  item: Pick<NewItem, "requestId" | "title" | "question" | "context" | "executionId">,
) {
  return raise(store, { ...PLATFORM, ...item, agentId: agent.id, type: "alert", priority: "high" });
}

/** The clock may be a moment behind the expiry. */
export function statusOf({ status, expiresAt }: Item): Item["status"] {
  return status === "pending" && expiresAt !== null && expiresAt <= Date.now() ? "expired" : status;
}

export function proposalOf({ proposal, callArguments }: Item): Item["proposal"] {
  return callArguments === null ? proposal : { ...proposal, arguments_json: callArguments };
}
