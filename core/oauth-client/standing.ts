import { and, eq, exists } from "drizzle-orm";
import { users } from "../../schema/access.ts";
import { connections } from "../../schema/connections.ts";
import type { Announcement } from "../calls/announce.ts";
import { applyChange } from "../calls/commit.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";
import type { Connection } from "./tokens.ts";

const unchanged = ({ id, edition }: Connection) =>
  and(eq(connections.id, id), eq(connections.edition, edition));

/** Updates a connection, unless it has been given other tokens since it was read. */
export function amend(platform: Platform, connection: Connection, values: Partial<Connection>) {
  return workspaceStore(platform, connection.workspaceId).update(connections, unchanged(connection), values);
}

async function expiryNews(platform: Platform, server: string, connection: Connection): Promise<Announcement> {
  const { workspaceId, userId } = connection;
  const owners = everyWorkspace(platform).select({ email: users.email }).from(users);
  const user = userId ? ((await owners.where(eq(users.id, userId)).get())?.email ?? userId) : null;
  const working = and(unchanged(connection), eq(connections.status, "connected"));
  return {
    workspaceId,
    type: "connection.expired",
    text: `${user ? `The account of ${user}` : "The shared account"} on "${server}" has to be reconnected.`,
    path: user ? "/accounts" : `/servers/${server}`,
    data: { server, user },
    when: exists(workspaceStore(platform, workspaceId).select(connections, working)),
  };
}

/** Records that a connection has stopped or started working, which every isolate has to learn. */
export async function setStanding(
  platform: Platform,
  server: string,
  connection: Connection,
  standing: Pick<Connection, "status" | "reason"> & Partial<Connection>,
): Promise<void> {
  await applyChange(platform, connection.workspaceId, {
    writes: [amend(platform, connection, standing)],
    outdates: "directory",
    announces: standing.status === "needs_reconnect" ? [await expiryNews(platform, server, connection)] : [],
  });
}

export function notConnected(server: string, connection: Connection | undefined): Failure {
  return new Failure("not_connected", connection?.reason ?? `The server "${server}" is not connected.`);
}
