import { and, eq, exists, sql } from "drizzle-orm";
import { connections } from "../../schema/connections.ts";
import { servers } from "../../schema/registry.ts";
import { holdsPartOf, ranksAtLeast } from "../calls/caller.ts";
import { applyChange, commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { digest } from "../ids.ts";
import { type Secret, sealSecret } from "../oauth-client/tokens.ts";
import { noSuchServer, visibleServer } from "../registry/describe.ts";
import type { Server } from "../registry/servers.ts";
import { syncServer } from "../registry/sync.ts";
import { everyWorkspace } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";

/** The server, if the caller may act on its account: their own, or as an admin the shared one. */
export async function serverWithAccount(context: Context, input: { name: string }): Promise<Server> {
  const { caller } = context;
  const server = await visibleServer(context, input);
  const { id, personal } = server.registration;
  // Someone who has lost the server can still end their own connection.
  if (!holdsPartOf(caller, id) && !(personal && server.connection)) throw noSuchServer(input.name);
  if (personal || ranksAtLeast(caller.role, "admin")) return server;
  throw new Failure(
    "access_denied",
    `The workspace shares one account on "${input.name}". Only an admin may connect or disconnect it.`,
  );
}

export async function connectableServer(context: Context, input: { name: string }): Promise<Server> {
  const server = await serverWithAccount(context, input);
  const { id, name, credential, enabled } = server.registration;
  if (!holdsPartOf(context.caller, id)) throw noSuchServer(name);
  if (!enabled) throw new Failure("conflict", `The server "${name}" is disabled. An admin can enable it.`);
  if (server.registration.runner)
    throw new Failure(
      "conflict",
      `The server "${name}" is on a runner. It takes a stored credential or none.`,
    );
  if (!credential) return server;
  throw new Failure(
    "conflict",
    `The server "${name}" uses the stored credential "${credential}". Remove that from the server to connect it.`,
  );
}

export const changedMeanwhile = (name: string): Failure =>
  new Failure("conflict", `The server "${name}" was changed or removed meanwhile. Start again.`);

function stillRegistered({ platform }: Context, { registration }: Server): Guard[] {
  const { id, name, url, personal, origin } = registration;
  const same = and(eq(servers.id, id), eq(servers.url, url), sql`${servers.personal} is ${personal}`);
  const row = everyWorkspace(platform).select().from(servers).where(same);
  return origin === "env" ? [] : [{ holds: exists(row), failure: changedMeanwhile(name) }];
}

/** Saves an account in place of the one before, and reads the tools that the server shows to it. */
export async function saveConnection(
  context: Context,
  server: Server,
  secret: Secret,
  scope?: string,
): Promise<Server> {
  const { platform, caller, store } = context;
  const { id: serverId, name, url, personal } = server.registration;
  const userId = personal ? caller.user.id : null;
  const id = digest(`${caller.workspace.id} ${serverId} ${userId}`).slice(0, 32);
  const values = {
    ...(await sealSecret(platform.settings, id, secret)),
    origin: new URL(url).origin,
    status: "connected" as const,
    reason: null,
    scope: scope ?? null,
    wantedScope: null,
    connectedAt: Date.now(),
  };
  const insert = store.insert(connections, { id, serverId, userId, ...values });
  await commit(context, {
    guards: stillRegistered(context, server),
    writes: [insert.onConflictDoUpdate({ target: connections.id, set: values })],
    outdates: "directory",
    event: { action: "server.connected", target: name, details: { personal: Boolean(personal), scope } },
  });
  // It may be another account than before, and one with no tools at all.
  await syncServer(platform, await visibleServer(context, { name }), { acceptEmpty: true });
  // This outlasts the leases, so that no isolate still uses the old account or says that there is none.
  await applyChange(platform, caller.workspace.id, { writes: [], outdates: "directory", revokes: true });
  return visibleServer(context, { name });
}
