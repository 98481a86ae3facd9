import { and, eq, inArray, or } from "drizzle-orm";
import { OPERATOR_WORKSPACE } from "../../schema/access.ts";
import { listings, servers } from "../../schema/registry.ts";
import { credentials } from "../../schema/vault.ts";
import { PATCHBAY } from "../calls/caller.ts";
import { Failure } from "../failure.ts";
import { SLUG } from "../ids.ts";
import type { Platform } from "../platform.ts";
import type { Settings } from "../settings.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { maskOf } from "../upstream/mask.ts";
import type { Upstream } from "../upstream/upstream.ts";
import { attach, type Credential } from "../vault/attach.ts";

export const DEFAULT_TIMEOUT_MS = 300_000;

export type Listing = typeof listings.$inferSelect;
export type Registration = typeof servers.$inferSelect & { origin: "registered" | "env" };

/** A server as one workspace has it: with that workspace's credential, and what the server showed to it. */
export interface Server {
  registration: Registration;
  credential: Credential | undefined;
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
      console.warn(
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
      description: null,
      enabled: true,
      credential: null,
      headerTemplate: null,
      timeoutMs: DEFAULT_TIMEOUT_MS,
      createdAt: 0,
    };
  });
}

/** Every server that a workspace has, by name. Its own shadow the instance's, which shadow those from settings. */
export async function readServers(platform: Platform, workspaceId: string): Promise<Server[]> {
  const database = everyWorkspace(platform);
  const [rows, listingRows, credentialRows] = await batch(database, [
    database
      .select()
      .from(servers)
      .where(or(eq(servers.workspaceId, workspaceId), eq(servers.scope, "instance"))),
    database
      .select()
      .from(listings)
      .where(
        and(
          inArray(listings.workspaceId, [workspaceId, OPERATOR_WORKSPACE]),
          inArray(listings.holder, ["", workspaceId]),
        ),
      ),
    database.select().from(credentials).where(eq(credentials.workspaceId, workspaceId)),
  ]);
  const registered = rows.map((row): Registration => ({ ...row, origin: "registered" }));
  const own = registered.filter((registration) => registration.workspaceId === workspaceId);
  const byName = new Map(
    [...envRegistrations(platform.settings), ...registered, ...own].map((one) => [one.name, one]),
  );
  const listingOf = new Map(listingRows.map((listing) => [`${listing.serverId} ${listing.holder}`, listing]));
  const credentialOf = new Map(credentialRows.map((credential) => [credential.name, credential]));

  return [...byName.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((registration) => {
      const holder = registration.credential && registration.workspaceId !== workspaceId ? workspaceId : "";
      const credential = credentialOf.get(registration.credential ?? "");
      return { registration, credential, holder, listing: listingOf.get(`${registration.id} ${holder}`) };
    });
}

type Reachable = Pick<Server, "credential"> & {
  registration: Pick<Registration, "name" | "url" | "credential" | "headerTemplate">;
};

/** Opens the server's credential, and says how to address it. */
export async function upstreamOf(
  platform: Platform,
  { registration, credential }: Reachable,
): Promise<Upstream> {
  const { name, url, headerTemplate } = registration;
  if (!registration.credential) return { name, url, headers: {}, credential: null, mask: undefined };
  if (!credential) {
    throw new Failure(
      "credential_unusable",
      `The server "${name}" needs the credential "${registration.credential}", which this workspace lacks. An admin can store it: POST /api/credentials.`,
    );
  }
  const address = new URL(url);
  const { headers, query, secrets } = await attach(platform, credential, address.origin, headerTemplate);
  for (const [parameter, value] of Object.entries(query)) address.searchParams.set(parameter, value);
  return { name, url: address.href, headers, credential: credential.name, mask: maskOf(secrets) };
}
