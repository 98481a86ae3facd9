import { env } from "cloudflare:workers";
import { type CallRow, toBatches, writeBatch } from "../../../core/audit/batch.ts";
import { idPrefixAt } from "../../../core/ids.ts";
import { openPlatform } from "../../../workers/platform.ts";
import { type Actor, ok } from "../../support/clients/actor.ts";
import { admin } from "../../support/clients/rest.ts";
import { unique } from "../../support/setup.ts";

export const platform = () => openPlatform(env, { waitUntil() {} });

/** A workspace whose past a test writes, since real calls can only be made now and a few at a time. */
export async function workspaceWithHistory() {
  const { id, name } = await ok(admin.post("/api/workspaces", { name: unique("team") }));
  const row = ({ calledAt = Date.now(), ...fields }: Partial<CallRow> = {}): CallRow => ({
    id: idPrefixAt(calledAt) + crypto.randomUUID().replaceAll("-", "").slice(-16),
    workspaceId: id,
    outcome: "success",
    calledAt,
    overdueAt: calledAt + 60_000,
    durationMs: 10,
    serverId: "docs-id",
    serverName: "docs",
    method: "tools/call",
    toolName: "search",
    userId: "someone",
    userName: "someone@example.com",
    keyId: null,
    keyName: null,
    agentId: null,
    client: null,
    argumentsJson: "{}",
    resultSummary: null,
    errorMessage: null,
    ...fields,
  });
  return {
    id,
    name,
    row,
    read: (path: string, query: Record<string, string> = {}) =>
      ok(admin.get(`/api/admin/${path}?${new URLSearchParams({ workspace: name, ...query })}`)),
    async write(...calls: Partial<CallRow>[]) {
      const rows = calls.map(row);
      for (const batch of toBatches(rows)) await writeBatch(platform().audit, batch);
      return rows;
    },
  };
}

/** Follows the cursor to the end. */
export async function pagesOf(reader: Actor, path: string, query: Record<string, string>) {
  const pages = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok(reader.get(`/api/admin/${path}?${new URLSearchParams({ ...query, cursor })}`));
    pages.push(page.calls ?? page.entries);
    cursor = page.next_cursor;
  }
  return pages;
}
