import { inArray, type SQLWrapper } from "drizzle-orm";
import { approvedTools, toolChanges } from "../../schema/pinning.ts";
import { listings, toolSettings } from "../../schema/registry.ts";
import { newId } from "../ids.ts";
import type { Platform } from "../platform.ts";
import type { Database, Query } from "../storage/database.ts";
import type { Registration } from "./servers.ts";

const ENDS_WITHIN_MS = 10_000;

/** Deletes what is kept about these servers in the tables that have no foreign key to them. */
export function forgetServers(database: Database, ids: string[] | SQLWrapper): Query[] {
  return [listings, toolSettings, toolChanges, approvedTools].map((table) =>
    database.delete(table).where(inArray(table.serverId, ids)),
  );
}

/** A runtime server that is not to be called should not keep running with its credential. */
export async function endProcess(platform: Platform, { name, runner }: Registration): Promise<void> {
  if (!runner) return;
  const request = { id: newId(), call: "servers.stop", input: { server: name }, timeoutMs: ENDS_WITHIN_MS };
  // A runner that is away is told when it returns.
  await platform
    .runner(runner.id)
    .ask({ ...request, runner: runner.name })
    .catch(() => {});
}
