// Who sees what is in the inbox.
import { and, eq, isNull, or, type SQL, sql } from "drizzle-orm";
import { users } from "../../schema/access.ts";
import { agents } from "../../schema/agents.ts";
import { type itemTallies, notifications, operatorItems } from "../../schema/inbox.ts";
import { living } from "../agents/agent.ts";
import { usableBy } from "../agents/reach.ts";
import { type Caller, credentialOf, ranksAtLeast } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import type { Strand } from "../storage/sift.ts";
import type { Item } from "./items.ts";

type Queue = typeof operatorItems | typeof itemTallies;
type Tray = Queue | typeof notifications;

const concerns = ({ agentId }: Tray, which: SQL | undefined): SQL =>
  sql`${agentId} in (select ${agents.id} from ${agents} where ${which})`;

/** Sharing an agent does not share what it says to its owner, which may come from another's conversation. */
function inChargeOf(tray: Tray, { role, user }: Caller): SQL {
  return ranksAtLeast(role, "admin") ? sql`1` : concerns(tray, living(eq(agents.ownerId, user.id)));
}

export function readableBy(tray: Tray, caller: Caller): SQL | undefined {
  if (caller.agent) return concerns(tray, usableBy(caller));
  return or(inChargeOf(tray, caller), eq(tray.requesterId, caller.user.id));
}

/** Where the notifications lie that are `readableBy` a member. */
export function notificationStrands(caller: Caller): Strand[] | undefined {
  if (caller.agent || ranksAtLeast(caller.role, "admin")) return undefined;
  return [
    { index: "notifications_agent", where: inChargeOf(notifications, caller) },
    { index: "notifications_sender", where: eq(notifications.requesterId, caller.user.id) },
  ];
}

/** The items that a person may answer. */
function answerableBy(queue: Queue, caller: Caller): SQL | undefined {
  const email = sql`(select ${users.email} from ${users} where ${users.id} = ${caller.user.id})`;
  const isAddressee = and(eq(queue.addressee, email), concerns(queue, usableBy(caller)));
  return or(inChargeOf(queue, caller), isAddressee);
}

export function itemsVisibleTo(queue: Queue, caller: Caller): SQL | undefined {
  const { callCredential } = queue;
  if (!caller.agent) return or(readableBy(queue, caller), answerableBy(queue, caller));
  // Permission to call an agent is none to read what it sends to its servers.
  return and(readableBy(queue, caller), or(isNull(callCredential), eq(callCredential, caller.agent.id)));
}

export async function visibleItem({ store, caller }: Context, input: { item_id: string }): Promise<Item> {
  const isThis = eq(operatorItems.id, input.item_id);
  const item = await store.select(operatorItems, and(isThis, itemsVisibleTo(operatorItems, caller))).get();
  if (item) return item;
  throw new Failure("not_found", `Item '${input.item_id}' not found or not accessible`);
}

export async function answerableItem(context: Context, input: { item_id: string }): Promise<Item> {
  const { store, caller } = context;
  if (caller.agent)
    throw new Failure(
      "access_denied",
      "person_required: only a person may answer an item of the operator queue",
    );
  const item = await visibleItem(context, input);
  // An admin made the rule. If an agent's owner could approve its calls, anyone could get past it by making an agent.
  if (item.callCredential !== null && !ranksAtLeast(caller.role, "admin"))
    throw new Failure("access_denied", "Only an admin may answer a call that a rule holds for approval");
  if (item.callCredential === credentialOf(caller))
    throw new Failure("access_denied", "A call cannot be answered with the credential that made it");
  if (
    await store
      .select(operatorItems, and(eq(operatorItems.id, item.id), answerableBy(operatorItems, caller)))
      .get()
  )
    return item;
  throw new Failure(
    "access_denied",
    "Only an admin, the agent's owner or the addressee may answer this item",
  );
}
