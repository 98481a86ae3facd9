import { and, eq, gt, lt, sql } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import { roomMessages, roomParticipants, rooms } from "../../schema/rooms.ts";
import { HOUR } from "../../schema/time.ts";
import { taskableAgent, usableBy } from "../agents/reach.ts";
import { ranksAtLeast } from "../calls/caller.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { DONE, done, prose } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging } from "../calls/paging.ts";
import { askersOf } from "../executions/accept.ts";
import { PAGE_LENGTH } from "../executions/describe.ts";
import { patronOf, requesterOf } from "../executions/run.ts";
import { Failure, invalidField } from "../failure.ts";
import { newId } from "../ids.ts";
import { among, batch, everyWorkspace } from "../storage/database.ts";
import { sift } from "../storage/sift.ts";
import {
  describeMessage,
  describeRoom,
  messageView,
  roomStatus,
  roomSummary,
  roomView,
  summarise,
} from "./describe.ts";
import type { RoomPlace } from "./keeper.ts";
import { mentionsIn } from "./mentions.ts";
import {
  findRoom,
  joinedBy,
  latestOf,
  MAX_AGENTS,
  MAX_CONTENT_LENGTH,
  messagesOf,
  PARTICIPANT_NAME,
  participantsOf,
  type Room,
} from "./room.ts";

const oneRoom = z.object({ room_id: z.string().max(200) });

const placeOf = ({ id, workspaceId }: RoomPlace): RoomPlace => ({ id, workspaceId });

const joinedRoom = (context: Context, { room_id }: { room_id: string }): Promise<Room> =>
  findRoom(context, room_id, joinedBy(context));

async function moderatedRoom(context: Context, input: { room_id: string }): Promise<Room> {
  const { caller, store } = context;
  if (ranksAtLeast(caller.role, "admin")) return findRoom(context, input.room_id, undefined);
  const room = await joinedRoom(context, input);
  const own = (await participantsOf(store, room.id)).find(({ id }) => id === requesterOf(caller));
  if (own?.role === "moderator") return room;
  throw new Failure("access_denied", "Only the room's moderator or an admin may do this.");
}

async function currentView(context: Context, id: string): Promise<z.input<typeof roomView>> {
  return describeRoom(await findRoom(context, id, undefined), await participantsOf(context.store, id));
}

export const createRoom = operation({
  name: "create_room",
  description:
    "Open a room: a transcript that you share with some agents. It closes for good when it reaches its message, cost or time budget.",
  access: "member",
  group: "write",
  route: "POST /api/rooms",
  creates: true,
  tool: true,
  input: z.object({
    name: z.string().trim().min(1).max(200),
    agents: z.array(z.string().max(200)).min(1, "Choose at least one agent").max(MAX_AGENTS),
    topic: prose.optional(),
    max_messages: z.int().min(1).max(500).default(200),
    max_cost_usd: z.number().positive().optional(),
    ttl_hours: z.int().min(0).max(168).default(168).describe("0 for a room that never expires"),
    scribe: z.string().max(200).optional().describe("One of the agents. It is a label and nothing more"),
  }),
  output: roomView,
  target: (context, input) =>
    Promise.all([...new Set(input.agents)].map((agent_name) => taskableAgent(context, { agent_name }))),
  async handler(context, input, invited) {
    const { platform, caller, store } = context;
    const { name, topic, scribe, ttl_hours } = input;
    if (scribe !== undefined && !input.agents.includes(scribe))
      throw invalidField("scribe", "Must be one of the room's agents");
    const [id, createdAt, sponsorId] = [`room_${newId()}`, Date.now(), requesterOf(caller)];
    const others = invited.filter((agent) => agent.id !== sponsorId);
    if (caller.agent && others.length === MAX_AGENTS)
      throw invalidField("agents", `A room holds ${MAX_AGENTS} agents, and you are one of them`);
    const participants = [
      { id: sponsorId, agentId: caller.agent?.id, role: "moderator" as const },
      ...others.map(({ id, name }) => ({
        id,
        agentId: id,
        role: name === scribe ? ("scribe" as const) : ("member" as const),
      })),
    ];
    await batch(everyWorkspace(platform), [
      store.insert(rooms, {
        id,
        name,
        topic,
        createdAt,
        patronId: patronOf(caller),
        maxMessages: input.max_messages,
        maxCostUsd: input.max_cost_usd,
        expiresAt: ttl_hours > 0 ? createdAt + ttl_hours * HOUR : null,
      }),
      ...participants.map((one) => store.insert(roomParticipants, { ...one, roomId: id, sponsorId })),
    ]);
    return currentView(context, id);
  },
});

export const listRooms = operation({
  name: "list_rooms",
  description: "List the rooms that you are in, newest first, until next_cursor is null.",
  access: "member",
  group: "read",
  route: "GET /api/rooms",
  tool: true,
  input: z.object(paging),
  output: z.object({ rooms: z.array(roomSummary), next_cursor: nextCursor }),
  async handler(context, { limit, cursor }) {
    const participants = sql<number>`(select count(${PARTICIPANT_NAME}) from room_participants where room_id = rooms.id)`;
    const { rows, next_cursor } = await sift(
      context,
      {
        table: rooms,
        key: rooms.id,
        range: latestOf(context, limit, cursor),
        filters: patronOf(context.caller) ? joinedBy(context) : undefined,
        select: (where) => context.store.pick({ id: rooms.id, room: rooms, participants }, rooms, where),
      },
      { limit },
    );
    return { rooms: rows.map(({ room, participants }) => summarise(room, participants)), next_cursor };
  },
});

export const readRoom = operation({
  name: "read_room",
  description:
    "Read a room's participants and numbered messages. More replies are coming while `working` or `waiting` names an agent.",
  access: "member",
  group: "read",
  route: "GET /api/rooms/:room_id",
  tool: true,
  input: oneRoom.extend({
    since: z.int().min(0).default(0).describe("Gives the messages after this number"),
    before: z.int().min(1).optional().describe("Gives the last messages before this number"),
  }),
  output: roomView.extend({
    messages: z.array(messageView),
    has_more: z.boolean().describe("Whether this is only as many of them as fit in one result"),
  }),
  target: joinedRoom,
  async handler({ store }, { since, before }, room) {
    // What was said after the room's row was read waits for the next call, so that the two agree.
    const end = Math.min(before ?? Infinity, room.lastSeq + 1);
    const range = and(gt(roomMessages.seq, since), lt(roomMessages.seq, end));
    const [participants, messages] = await Promise.all([
      participantsOf(store, room.id),
      messagesOf(store, room.id, range, { take: before ? "last" : "first", length: PAGE_LENGTH }),
    ]);
    return {
      ...describeRoom(room, participants),
      messages: messages.map(describeMessage),
      has_more: messages.length < end - since - 1,
    };
  },
});

export const postToRoom = operation({
  name: "post_to_room",
  description:
    "Post a message in a room. Each @agent in it is woken in the background, one at a time: poll read_room with `since` for the replies.",
  access: "member",
  group: "write",
  route: "POST /api/rooms/:room_id/messages",
  tool: true,
  input: oneRoom.extend({ content: z.string().min(1).max(MAX_CONTENT_LENGTH) }),
  output: oneRoom.extend({
    seq: z.int(),
    woken: z.array(z.string()),
    not_woken: z.array(z.object({ agent: z.string(), reason: z.string() })),
    room_status: roomStatus,
  }),
  target: joinedRoom,
  async handler({ platform, caller, store, origin }, { room_id, content }, room) {
    const senderId = requesterOf(caller);
    const depth = caller.agent ? (caller.run?.depth ?? 0) + 1 : 0;
    const mentioned = and(among(agents.name, mentionsIn(content)), usableBy(caller));
    const posted = await platform.room(room.id).post(placeOf(room), {
      senderId,
      content,
      kind: caller.agent ? "agent" : "person",
      chain: { requesterId: senderId, askers: askersOf(caller), depth, origin },
      usable: caller.agent
        ? undefined
        : await store.pick({ id: agents.id, name: agents.name }, agents, mentioned),
    });
    return { room_id, ...posted };
  },
});

export const closeRoom = operation({
  name: "close_room",
  description:
    "Close a room for good, and cancel the turn under way. It stays readable. Repeating this is harmless.",
  access: "member",
  group: "write",
  route: "POST /api/rooms/:room_id/close",
  tool: true,
  input: oneRoom.extend({ reason: z.string().trim().min(1).max(50).default("user_closed") }),
  output: roomView,
  target: moderatedRoom,
  async handler(context, { reason }, room) {
    await context.platform.room(room.id).close(placeOf(room), reason);
    return currentView(context, room.id);
  },
});

export const deleteRoom = operation({
  name: "delete_room",
  description: "Close a room and erase its transcript.",
  access: "member",
  group: "write",
  route: "DELETE /api/rooms/:room_id",
  input: oneRoom,
  output: done,
  target: moderatedRoom,
  async handler(context, _input, room) {
    await context.platform.room(room.id).close(placeOf(room), "deleted");
    await commit(context, {
      writes: [context.store.delete(rooms, eq(rooms.id, room.id))],
      event: { action: "room.deleted", target: room.id },
    });
    return DONE;
  },
});

export const roomOperations = [createRoom, listRooms, readRoom, postToRoom, closeRoom, deleteRoom];
