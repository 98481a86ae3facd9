import { and, eq } from "drizzle-orm";
import { connections } from "../../schema/connections.ts";
import { applyChange } from "../calls/commit.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { workspaceStore } from "../storage/store.ts";
import type { Connection } from "./tokens.ts";

/** Updates a connection, unless it has been given other tokens since it was read. */
export function amend(platform: Platform, connection: Connection, values: Partial<Connection>) {
  const unchanged = and(eq(connections.id, connection.id), eq(connections.edition, connection.edition));
  return workspaceStore(platform, connection.workspaceId).update(connections, unchanged, values);
}

/** Records that a connection has stopped or started working, which every isolate has to learn. */
export async function setStanding(
  platform: Platform,
  connection: Connection,
  standing: Pick<Connection, "status" | "reason"> & Partial<Connection>,
): Promise<void> {
  await applyChange(platform, connection.workspaceId, {
    writes: [amend(platform, connection, standing)],
    outdates: "directory",
  });
}

export function notConnected(server: string, connection: Connection | undefined): Failure {
  return new Failure("not_connected", connection?.reason ?? `The server "${server}" is not connected.`);
}
