import { and, eq, inArray, isNull, or, type SQL } from "drizzle-orm";
import { OPERATOR_WORKSPACE } from "../../schema/access.ts";
import { connections } from "../../schema/connections.ts";
import { listings, servers } from "../../schema/registry.ts";
import { runners } from "../../schema/runners.ts";
import { credentials } from "../../schema/vault.ts";
import { PATCHBAY } from "../calls/caller.ts";
import { SLUG } from "../ids.ts";
import { log } from "../log.ts";
import type { Connection } from "../oauth-client/tokens.ts";
import type { Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import type { Credential } from "../vault/attach.ts";

export const DEFAULTS = {
  openapi: null,
  description: null,
  enabled: true,
  pinned: false,
  credential: null,
  headerTemplate: null,
  personal: null,
  oauth: null,
  actsOnBehalf: false,
  runnerId: null,
  timeoutMs: 300_000,
};

export type Listing = typeof listings.$inferSelect;
export type Registration = typeof servers.$inferSelect & {
  origin: "registered" | "env" | "runtime";
  runner?: { id: string; name: string };
};

/** A server as one workspace has it: with that workspace's credential, and what the server showed to it. */
export interface Server {
  registration: Registration;
  credential: Credential | undefined;
  /** The workspace's shared account, or on a personal server the account of the person that it was read for. */
  connection: Connection | undefined;
  /** The key of the listing among the server's listings. */
  holder: string;
  listing: Listing | undefined;
}

/** The instance servers that `MCP_<NAME>_URL` settings give. They have no row: the settings are the record. */
function envRegistrations(settings: Settings): Registration[] {
  return Object.entries(settings).flatMap(([setting, url = ""]) => {
    const name = /^MCP_(\w+)_URL$/.exec(setting)?.[1]?.toLowerCase().replaceAll("_", "-");
    if (!name) return [];
    if (!SLUG.test(name) || name === PATCHBAY.name || !/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
      log(
        "warn",
        "setting.ignored",
        `${setting} is ignored: it needs an http(s) address and a valid server name, which "${name}" may not be.`,
      );
      return [];
    }
    return {
      id: `env:${name}`,
      workspaceId: OPERATOR_WORKSPACE,
      name,
      origin: "env",
      scope: "instance",
      url,
      ...DEFAULTS,
      createdAt: 0,
    };
  });
}

/** The condition on `servers` for those that a workspace has. */
export const offeredTo = (workspaceId: string): SQL | undefined =>
  or(eq(servers.workspaceId, workspaceId), eq(servers.scope, "instance"));

/** The servers from settings, then the instance's, then the workspace's own. Each shadows earlier ones of its name. */
export function inPrecedence<Row extends { workspaceId: string }>(
  settings: Settings,
  rows: Row[],
  workspaceId: string,
): (Row | Registration)[] {
  const { instance = [], own = [] } = Object.groupBy(rows, (row) =>
    row.workspaceId === workspaceId ? "own" : "instance",
  );
  return [...envRegistrations(settings), ...instance, ...own];
}

/** A connection counts only for the kind of account, and the origin, that it was made for. */
function fits({ id, url, credential, personal }: Registration, connection: Connection): boolean {
  const sameKind = !credential && (personal === null) === (connection.userId === null);
  return connection.serverId === id && sameKind && connection.origin === new URL(url).origin;
}

/** Each of a workspace's servers, by name: first without a connection, then with each that `whose` picks. */
async function readVariants(platform: Platform, workspaceId: string, whose?: SQL): Promise<Server[][]> {
  const database = everyWorkspace(platform);
  const picked = and(eq(connections.workspaceId, workspaceId), whose);
  const [rows, listingRows, credentialRows, connectionRows, runnerRows] = await batch(database, [
    database.select().from(servers).where(offeredTo(workspaceId)),
    database
      .select()
      .from(listings)
      .where(
        or(
          and(
            inArray(listings.workspaceId, [workspaceId, OPERATOR_WORKSPACE]),
            inArray(listings.holder, ["", workspaceId]),
          ),
          inArray(
            listings.connectionId,
            database.select({ id: connections.id }).from(connections).where(picked),
          ),
        ),
      ),
    database.select().from(credentials).where(eq(credentials.workspaceId, workspaceId)),
    database.select().from(connections).where(picked),
    database
      .select({ id: runners.id, name: runners.name })
      .from(runners)
      .where(eq(runners.workspaceId, workspaceId)),
  ]);
  const registered = rows.map((row): Registration => {
    const runner = runnerRows.find(({ id }) => id === row.runnerId);
    return { ...row, origin: runner ? "runtime" : "registered", runner };
  });
  const byName = new Map(
    inPrecedence(platform.settings, registered, workspaceId).map((one) => [one.name, one]),
  );
  const listingOf = new Map(listingRows.map((listing) => [`${listing.serverId} ${listing.holder}`, listing]));
  const credentialOf = new Map(credentialRows.map((credential) => [credential.name, credential]));

  const variant = (registration: Registration, connection?: Connection): Server => {
    const borrowed = registration.credential && registration.workspaceId !== workspaceId;
    const holder = connection?.id ?? (borrowed ? workspaceId : "");
    const credential = credentialOf.get(registration.credential ?? "");
    const listing = listingOf.get(`${registration.id} ${holder}`);
    return { registration, credential, connection, holder, listing };
  };
  return [...byName.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((registration) =>
      [undefined, ...connectionRows.filter((connection) => fits(registration, connection))].map(
        (connection) => variant(registration, connection),
      ),
    );
}

/**
 * Every server that a workspace has, by name. Its own shadow the instance's, which shadow those from settings.
 * Personal servers come with the account of `userId`, if one is given.
 */
export async function readServers(
  platform: Platform,
  workspaceId: string,
  userId?: string,
): Promise<Server[]> {
  const whose = or(isNull(connections.userId), userId ? eq(connections.userId, userId) : undefined);
  return (await readVariants(platform, workspaceId, whose)).flatMap((variants) => variants.slice(-1));
}

/** The same servers, once for each account that they are used with. */
export async function readWithEveryAccount(platform: Platform, workspaceId: string): Promise<Server[]> {
  return (await readVariants(platform, workspaceId)).flatMap((variants) =>
    variants[0]?.registration.personal ? variants : variants.slice(-1),
  );
}

/** A personal server, as someone has it who has not connected. */
export function awaitsPerson({ registration, connection }: Server): boolean {
  return registration.personal !== null && !connection;
}
