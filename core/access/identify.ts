import { eq } from "drizzle-orm";
import QuickLRU from "quick-lru";
import { workspaces } from "../../schema/access.ts";
import type { Caller } from "../calls/caller.ts";
import { type Coalescer, coalescer } from "../calls/coalesce.ts";
import type { Identity } from "../calls/context.ts";
import { keepLease, LEASE_MS, leaseOf } from "../calls/leases.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import type { Person } from "./person.ts";

const NOTE_USE_EVERY_MS = 60_000;

export interface Recognition {
  caller: Caller;
  /** The caller's workspace, read in the same batch: its versions date what was read. */
  workspace: Person["workspace"];
  /** The token can end without a version moving, as a run key does, so it is read again with every lease. */
  fleeting?: true;
  /** Records that the token was used. It runs behind the reply, once a minute at most, and moves no version. */
  noteUse?(platform: Platform): Promise<unknown>;
}

/** Looks one kind of token up, in one round trip. It throws `unauthenticated` unless the token is good. */
export type Recogniser = (platform: Platform, token: string) => Promise<Recognition>;

type Known = Recognition & { notedAt: number; readAt: number };

/** What an isolate knows of one kind of token. Kinds are kept apart, so that none can pass for another. */
export interface TokenKind {
  recognise: Recogniser;
  /** Keyed by the token itself, so that a warm call does not even hash. */
  known: QuickLRU<string, Known>;
  lookups: Coalescer<Known>;
}

export function tokenKind(recognise: Recogniser): TokenKind {
  return { recognise, known: new QuickLRU({ maxSize: 5000 }), lookups: coalescer() };
}

function lookUp(platform: Platform, token: string, { recognise, known, lookups }: TokenKind): Promise<Known> {
  return lookups(platform, token, async () => {
    const notedAt = known.get(token)?.notedAt ?? 0;
    known.delete(token);
    const readAt = Date.now();
    const entry = { ...(await recognise(platform, token)), notedAt, readAt };
    const { id, accessVersion: access, directoryVersion: directory } = entry.workspace;
    keepLease(id, { access, directory, readAt });
    known.set(token, entry);
    return entry;
  });
}

/** The identity behind a token. It is read once, and believed until its workspace's access version moves. */
export function identityOf(platform: Platform, token: string, kind: TokenKind): Identity {
  return async (freshness) => {
    let entry = kind.known.get(token) ?? (await lookUp(platform, token, kind));
    if (entry.fleeting && Date.now() - entry.readAt >= LEASE_MS) entry = await lookUp(platform, token, kind);
    const { access } = await leaseOf(platform, entry.workspace.id, freshness);
    // The first look-up can be one that another request sent before the version moved.
    while (entry.workspace.accessVersion < access) entry = await lookUp(platform, token, kind);

    const { caller, noteUse } = entry;
    const now = Date.now();
    if (caller.expiresAt !== null && caller.expiresAt <= now) {
      throw new Failure(
        "unauthenticated",
        `This key or token expired at ${new Date(caller.expiresAt).toISOString()}.`,
      );
    }
    if (noteUse && now - entry.notedAt >= NOTE_USE_EVERY_MS) {
      entry.notedAt = now;
      platform.defer(noteUse(platform).catch(() => {}));
    }
    return caller;
  };
}

/** Workspaces are neither renamed nor removed, so a name's id can be kept. */
const workspaceIds = new QuickLRU<string, string>({ maxSize: 1000 });

async function workspaceIdOf(platform: Platform, name: string): Promise<string | undefined> {
  const query = () =>
    everyWorkspace(platform).select().from(workspaces).where(eq(workspaces.name, name)).get();
  const id = workspaceIds.get(name) ?? (await query())?.id;
  if (id) workspaceIds.set(name, id);
  return id;
}

/** The same identity in a workspace that the request names. Only an instance admin can enter another's. */
export function inWorkspace(platform: Platform, identity: Identity, name: string): Identity {
  return async (freshness) => {
    const caller = await identity(freshness);
    if (caller.workspace.name === name || caller.workspace.id === name)
      return caller.instanceAdmin ? { ...caller, workspace: { ...caller.workspace, named: true } } : caller;
    const id = caller.instanceAdmin && (await workspaceIdOf(platform, name));
    if (!id) throw new Failure("not_found", `There is no workspace "${name}" that this key can reach.`);
    await leaseOf(platform, id, freshness);
    return { ...caller, workspace: { id, name, named: true }, role: "owner" };
  };
}
