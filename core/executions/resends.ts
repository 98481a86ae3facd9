import { and, eq, not, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { requests } from "../../schema/executions.ts";
import type { Context } from "../calls/context.ts";
import { Failure, invalidField } from "../failure.ts";
import { digest } from "../ids.ts";
import { among, type Query } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";

const KEPT_MS = 24 * 3_600_000;
const AFTER_SUCCESS_MS = 5 * 60_000;
const SENT_BEFORE = new Failure("conflict", "An identical request is being answered. Send it again.");

export const idempotencyKey = z
  .string()
  .min(1)
  .max(200)
  .optional()
  .describe("For 24 hours, the same key gets the same work back instead of starting more");

export interface WorkRequest {
  /** Every argument, defaults filled in. */
  arguments: unknown;
  idempotencyKey: string | undefined;
  /** The id that the work gets if this is the first time. */
  workId: string;
  /** A turn is joined until its reply is `delivered`, however long ago it ended. */
  isTurn?: boolean;
}

function keysOf({ caller }: Context, request: WorkRequest): { key: string; fingerprint: string } {
  const fingerprint = digest(JSON.stringify(request.arguments));
  const sender = [caller.workspace.id, caller.run?.id ?? caller.id];
  return {
    key: digest(JSON.stringify([sender, request.idempotencyKey, request.idempotencyKey ? "" : fingerprint])),
    fingerprint,
  };
}

/** Whether the row's work is under way, or succeeded recently enough. */
function stillJoinable({ idempotencyKey, isTurn }: WorkRequest): SQL {
  const now = Date.now();
  const unexpired = sql`${requests.expiresAt} > ${now}`;
  if (idempotencyKey) return unexpired;
  return sql`${unexpired} and coalesce((
    select max(status in ('queued', 'running')) or (min(status = 'success') and max(completed_at) > ${isTurn ? 0 : now - AFTER_SUCCESS_MS})
    from executions where id = requests.work_id or source_id = requests.work_id
  ), 0)`;
}

/** Starts work unless the same caller has just asked for the same, and says which work answers the request. */
export async function once(
  context: Context,
  request: WorkRequest,
  start: (alongside: { guards: Guard[]; writes: Query[] }) => Promise<unknown>,
): Promise<{ workId: string; replayed: boolean }> {
  const { store } = context;
  const { key, fingerprint } = keysOf(context, request);
  const { workId } = request;
  const sameKey = eq(requests.key, key);
  try {
    await start({
      guards: [store.lacks(requests, and(sameKey, stillJoinable(request)), SENT_BEFORE)],
      writes: [
        store.delete(requests, sameKey),
        store.insert(requests, {
          key,
          fingerprint,
          workId,
          explicit: request.idempotencyKey !== undefined,
          expiresAt: Date.now() + KEPT_MS,
        }),
      ],
    });
    return { workId, replayed: false };
  } catch (error) {
    const first = error === SENT_BEFORE && (await store.select(requests, sameKey).get());
    if (!first) throw error;
    if (first.fingerprint !== fingerprint) {
      throw invalidField(
        "idempotency_key",
        "This key was used with other arguments. Use a new one",
        "conflict",
      );
    }
    return { workId: first.workId, replayed: true };
  }
}

/** Ends the joining of turns: whoever says "continue" again now means a second turn. */
export async function delivered({ store }: Context, ...turnIds: string[]): Promise<void> {
  if (turnIds.length === 0) return;
  await store.delete(requests, and(among(requests.workId, turnIds), not(requests.explicit)));
}
