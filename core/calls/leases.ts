import { eq } from "drizzle-orm";
import { workspaces } from "../../schema/access.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import { coalescer } from "./coalesce.ts";

/** How long an isolate trusts what it knows, and so how long a change that takes access away must wait. */
export const LEASE_MS = 1000;
const RENEW_AFTER_MS = LEASE_MS / 2;

/** `leased` may be up to one lease old. `latest` reflects every change that returned before it was asked for. */
export type Freshness = "leased" | "latest";

/** Whatever was read at these versions or later is current for as long as the lease holds. */
export interface Lease {
  access: number;
  directory: number;
  /** When the read was sent. Counting from its reply would stretch the lease by the database's delay. */
  readAt: number;
}

const leases = new Map<string, Lease>();
const renewals = coalescer<Lease>();

export const VERSIONS = { access: workspaces.accessVersion, directory: workspaces.directoryVersion };

/** Takes note of versions that were read or written, whatever for. Versions only rise. */
export function keepLease(workspaceId: string, lease: Lease): Lease {
  const known = leases.get(workspaceId) ?? lease;
  const kept = {
    access: Math.max(known.access, lease.access),
    directory: Math.max(known.directory, lease.directory),
    readAt: Math.max(known.readAt, lease.readAt),
  };
  leases.set(workspaceId, kept);
  return kept;
}

function renew(platform: Platform, workspaceId: string): Promise<Lease> {
  return renewals(platform, workspaceId, async () => {
    const readAt = Date.now();
    const query = everyWorkspace(platform).select(VERSIONS).from(workspaces);
    const versions = await query.where(eq(workspaces.id, workspaceId)).get();
    if (!versions) throw new Failure("not_found", "This workspace no longer exists.");
    return keepLease(workspaceId, { ...versions, readAt });
  });
}

/** Joins the read under way, and reads again if that one was sent too early to be believed. */
async function renewSince(platform: Platform, workspaceId: string, since: number): Promise<Lease> {
  const lease = await renew(platform, workspaceId);
  return lease.readAt >= since ? lease : renew(platform, workspaceId);
}

export function leaseOf(
  platform: Platform,
  workspaceId: string,
  freshness: Freshness,
): Lease | Promise<Lease> {
  const now = Date.now();
  if (freshness === "latest") return renewSince(platform, workspaceId, now);
  const lease = leases.get(workspaceId);
  if (!lease || now - lease.readAt >= LEASE_MS) return renewSince(platform, workspaceId, now - LEASE_MS);
  // Renewing early, behind the call, keeps a busy workspace from ever waiting.
  if (now - lease.readAt >= RENEW_AFTER_MS) renew(platform, workspaceId);
  return lease;
}
