// A room's rows, and who may see them.

import { and, desc, eq, exists, getTableColumns, inArray, lt, or, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { roomMessages, roomParticipants, rooms } from "../../schema/rooms.ts";
import type { Context } from "../calls/context.ts";
import { patronOf, requesterOf } from "../executions/run.ts";
import { Failure } from "../failure.ts";
import { EXAMINED } from "../storage/sift.ts";
import type { Store } from "../storage/store.ts";

export const MAX_AGENTS = 12;
export const MAX_CONTENT_LENGTH = 100_000;

export type Room = typeof rooms.$inferSelect;
export type Participant = typeof roomParticipants.$inferSelect & { name: string | null };
export type Message = typeof roomMessages.$inferSelect & { sender: string | null };

export const isOverdue = ({ expiresAt }: Room): boolean => expiresAt !== null && expiresAt <= Date.now();

export const noSuchRoom = (id: string): Failure => new Failure("not_found", `Room '${id}' not found.`);

/** Names are looked up and not stored, so they follow a rename. Someone who is gone has none. */
const nameOf = (id: SQL) => sql<string | null>`coalesce(
  (select name from agents where agents.id = ${id} and deleted_at is null),
  (select coalesce(email, name, users.id) from users where users.id = ${id})
)`;

export const PARTICIPANT_NAME = nameOf(sql`room_participants.id`);

export function participantsOf(store: Store, roomId: string) {
  const fields = { ...getTableColumns(roomParticipants), name: PARTICIPANT_NAME };
  return store.pick(fields, roomParticipants, eq(roomParticipants.roomId, roomId)).orderBy(sql`rowid`);
}

/** The first or last of the matching messages that fit in `length` characters, oldest first, and never none of them. */
export function messagesOf(
  store: Store,
  roomId: string,
  where: SQL | undefined,
  { take, length }: { take: "first" | "last"; length: number },
): Promise<Message[]> {
  const inRoom = eq(roomMessages.roomId, roomId);
  const order = take === "first" ? sql`seq` : sql`seq desc`;
  const fitting = sql`${roomMessages.seq} in (
    select seq from (
      select seq, row_number() over page as place, sum(length) over page as total
      from room_messages where ${and(inRoom, where)} window page as (order by ${order})
    ) where total <= ${length} or place = 1
  )`;
  const fields = { ...getTableColumns(roomMessages), sender: nameOf(sql`room_messages.sender_id`) };
  return store.pick(fields, roomMessages, and(inRoom, fitting)).orderBy(roomMessages.seq);
}

/** The condition on `rooms` for the caller's. An agent that works for someone sees only those that they are in too. */
export function joinedBy({ store, caller }: Context): SQL | undefined {
  const includes = (id: string) => {
    const isIn = and(eq(roomParticipants.roomId, rooms.id), eq(roomParticipants.id, id));
    return or(exists(store.select(roomParticipants, isIn)), eq(rooms.patronId, id));
  };
  const patron = patronOf(caller);
  return and(includes(requesterOf(caller)), patron ? includes(patron) : undefined);
}

/** The condition for the caller's latest rooms below an id: enough to fill a page, or to sift for a patron's. */
export function latestOf({ store, caller }: Context, limit: number, before = "~"): SQL | undefined {
  const most = patronOf(caller) ? EXAMINED : limit + 1;
  const latest = (table: typeof rooms | typeof roomParticipants, who: SQLiteColumn, id: SQLiteColumn) =>
    inArray(
      rooms.id,
      store
        .pick({ id }, table, and(eq(who, requesterOf(caller)), lt(id, before)))
        .orderBy(desc(id))
        .limit(most),
    );
  return or(
    latest(roomParticipants, roomParticipants.id, roomParticipants.roomId),
    latest(rooms, rooms.patronId, rooms.id),
  );
}

/** The answer is the same whether or not the room exists. */
export async function findRoom({ store }: Context, id: string, where: SQL | undefined): Promise<Room> {
  const room = await store.select(rooms, and(eq(rooms.id, id), where)).get();
  if (!room) throw noSuchRoom(id);
  return room;
}
