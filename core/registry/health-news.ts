import { and, eq, sql } from "drizzle-orm";
import { listings } from "../../schema/registry.ts";
import type { Announcement } from "../calls/announce.ts";
import type { Listing, Server } from "./servers.ts";

/** What to announce if a check's finding is not the stored one. A server that was never checked counts as up. */
export function healthNews(
  { registration, connection, holder }: Server,
  { health, healthReason }: Pick<Listing, "health" | "healthReason">,
): Announcement[] {
  // A personal server is also checked without an account, and that check speaks for everyone.
  if (connection?.userId) return [];
  const { id, name } = registration;
  const workspaceId = connection?.workspaceId ?? (holder || registration.workspaceId);
  // Why an instance server fails is for the operator workspace to know.
  const reason = workspaceId === registration.workspaceId ? healthReason : null;
  const ofListing = and(eq(listings.serverId, id), eq(listings.holder, holder));
  const well = health === "up";
  const news: Announcement = {
    workspaceId,
    type: well ? "server.recovered" : "server.sick",
    text: well ? `"${name}" is up again.` : `"${name}" is not working (${health}). ${reason ?? ""}`.trim(),
    path: `/servers/${name}`,
    data: { server: name, health, reason },
    when: sql`coalesce((select health from ${listings} where ${ofListing}), 'up') <> ${health}`,
  };
  return [news];
}
