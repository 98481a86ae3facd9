import { eq, sql } from "drizzle-orm";
import type { BatchResponse } from "drizzle-orm/batch";
import { workspaces } from "../../schema/access.ts";
import { adminEvents } from "../../schema/events.ts";
import { newId } from "../ids.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace, type Query } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";
import { type Announcement, batchAnnouncing } from "./announce.ts";
import type { Context } from "./context.ts";
import { keepLease, type Lease, VERSIONS } from "./leases.ts";
import { CHANGES, changeBoard } from "./switchboard.ts";

export interface Change<Writes extends readonly Query[]> {
  guards?: Guard[];
  writes: Writes;
  /** Which of the things that isolates cache the change outdates. */
  outdates?: "access" | "directory" | "both";
  /** Whether it outdates them in every workspace, as a change to an instance server does. */
  everywhere?: boolean;
  /** Whether it can take access away. It then returns only once no isolate can still act on the old state. */
  revokes?: boolean;
  announces?: Announcement[];
}

export interface AdminEvent {
  action: string;
  target: string;
  /** Never a secret. */
  details?: Record<string, unknown>;
}

/** Who makes a change. Signing in makes some before there is a request of that caller's. */
export type Author = Pick<Context, "platform" | "caller" | "store">;

const access = { accessVersion: sql`${workspaces.accessVersion} + 1` };
const directory = { directoryVersion: sql`${workspaces.directoryVersion} + 1` };
const MOVES = { access, directory, both: { ...access, ...directory } };

/** Applies a change that nobody asked for, such as the result of a sync. */
export async function applyChange<const Writes extends readonly Query[]>(
  platform: Platform,
  workspaceId: string,
  { guards, writes, outdates, everywhere, revokes, announces = [] }: Change<Writes>,
): Promise<BatchResponse<Writes>> {
  if (!outdates) return batchAnnouncing(platform, announces, writes, guards);
  const move = everyWorkspace(platform)
    .update(workspaces)
    .set(MOVES[outdates])
    .where(everywhere ? undefined : eq(workspaces.id, workspaceId))
    .returning({ id: workspaces.id, ...VERSIONS });
  const readAt = Date.now();
  const [moved, ...results] = await batchAnnouncing<readonly Query[]>(
    platform,
    announces,
    [move, ...writes],
    guards,
  );
  for (const { id, ...versions } of moved as (Lease & { id: string })[])
    keepLease(id, { ...versions, readAt });
  // Clients with a stream open hear of it. One that does not finds out at its next request.
  platform.defer(
    changeBoard(platform, everywhere ? null : workspaceId)
      .publish(CHANGES, outdates)
      .catch(() => {}),
  );
  if (revokes) await platform.outlastLeases();
  return results as BatchResponse<Writes>;
}

/** Applies a caller's change, and records it in the same batch. */
export async function commit<const Writes extends readonly Query[]>(
  { platform, caller, store }: Author,
  { event, ...change }: Change<Writes> & { event: AdminEvent },
): Promise<BatchResponse<Writes>> {
  const record = store.insert(adminEvents, {
    ...event,
    id: newId(),
    at: Date.now(),
    userId: caller.user.id,
    userName: caller.user.name,
    keyId: caller.key?.id,
    keyName: caller.key?.name,
  });
  const writes: Query[] = [...change.writes, record];
  const results = await applyChange(platform, caller.workspace.id, { ...change, writes });
  return results.slice(0, -1) as BatchResponse<Writes>;
}

/** Runs work of many changes. Those that take access away do not each wait for the leases to end: the whole does. */
export async function revokingTogether(
  context: Context,
  work: (context: Context) => Promise<unknown>,
): Promise<void> {
  const { platform } = context;
  let revoked = false;
  async function outlastLeases(): Promise<void> {
    revoked = true;
  }
  try {
    await work({ ...context, platform: { ...platform, outlastLeases } });
  } finally {
    if (revoked) await platform.outlastLeases();
  }
}
