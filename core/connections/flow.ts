import type { OAuthClientInformation } from "@modelcontextprotocol/client";
import { and, eq, lt } from "drizzle-orm";
import { connectionFlows } from "../../schema/connections.ts";
import { servers } from "../../schema/registry.ts";
import { callerOf, selectPerson } from "../access/person.ts";
import { type Context, openContext } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { digest, newToken } from "../ids.ts";
import { publicUrl } from "../instance/address.ts";
import { beginAuthorization, finishAuthorization, type Pending } from "../oauth-client/authorize.ts";
import { discover } from "../oauth-client/discover.ts";
import type { Platform } from "../platform.ts";
import { clientSecretSubject } from "../registry/account-settings.ts";
import type { Registration, Server } from "../registry/servers.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";
import { anonymous } from "../upstream/upstream.ts";
import { seal, unseal } from "../vault/seal.ts";
import { changedMeanwhile, connectableServer, saveConnection } from "./account.ts";

const FLOW_MS = 10 * 60_000;

interface Remembered {
  server: Pick<Registration, "id" | "name" | "url" | "personal">;
  pending: Pending;
  returnTo: string | undefined;
}

export type Flow = Remembered & { workspaceId: string; userId: string };

/** A pasted secret is bound to the first issuer that it is used with, so a server cannot redirect it to another. */
async function pastedClient(
  platform: Platform,
  { id, name, workspaceId, oauth }: Registration,
  issuer: string,
): Promise<OAuthClientInformation | undefined> {
  if (!oauth?.clientId) return undefined;
  if (!oauth.sealedSecret) return { client_id: oauth.clientId };
  if (!oauth.issuer) {
    const unedited = and(eq(servers.id, id), eq(servers.oauth, oauth));
    await workspaceStore(platform, workspaceId).update(servers, unedited, { oauth: { ...oauth, issuer } });
  } else if (oauth.issuer !== issuer) {
    throw new Failure(
      "credential_unusable",
      `The server "${name}" now names another authorization server than ${oauth.issuer}, which its client secret is for. An admin must enter the client id and secret again.`,
    );
  }
  const secret = await unseal<string>(platform.settings, clientSecretSubject(id), oauth.sealedSecret);
  return { client_id: oauth.clientId, client_secret: secret };
}

export async function beginFlow(
  { platform, caller, store, origin }: Context,
  { registration, connection }: Server,
  returnTo: string | undefined,
): Promise<{ url: string; expiresAt: number }> {
  const { id, name, url, personal, oauth } = registration;
  const upstream = anonymous(registration);
  const discovery = await discover(upstream);
  const state = newToken("");
  const begun = await beginAuthorization(upstream, discovery, {
    ownUrl: await publicUrl(platform, origin),
    state,
    settings: oauth ?? {},
    pasted: await pastedClient(platform, registration, discovery.authority.issuer),
    extraScope: [connection?.scope, connection?.wantedScope].join(" "),
  });
  const remembered: Remembered = { server: { id, name, url, personal }, pending: begun.pending, returnTo };
  const row = { digest: digest(state), userId: caller.user.id, expiresAt: Date.now() + FLOW_MS };
  await batch(everyWorkspace(platform), [
    store.delete(connectionFlows, lt(connectionFlows.expiresAt, Date.now())),
    store.insert(connectionFlows, { ...row, sealed: await seal(platform.settings, row.digest, remembered) }),
  ]);
  return { url: begun.url, expiresAt: row.expiresAt };
}

/** Finds the flow that a `state` belongs to and ends it, so that it can be tried only once. */
export async function takeFlow(platform: Platform, state: string): Promise<Flow> {
  const [row] = await everyWorkspace(platform)
    .delete(connectionFlows)
    .where(eq(connectionFlows.digest, digest(state)))
    .returning();
  if (!row || row.expiresAt <= Date.now()) {
    throw new Failure(
      "invalid_input",
      "This sign-in has expired or was already used. Start again with Connect.",
    );
  }
  const { workspaceId, userId } = row;
  return { ...(await unseal<Remembered>(platform.settings, row.digest, row.sealed)), workspaceId, userId };
}

/** The flow ends with the rights that its starter has now, which may be fewer than when it began. */
function starterOf(platform: Platform, { userId, workspaceId }: Flow, origin: string): Promise<Context> {
  const identity = async () => {
    const person = await selectPerson(everyWorkspace(platform), userId, workspaceId).get();
    const caller = person && callerOf(person);
    if (!caller) throw new Failure("access_denied", "Whoever started this sign-in has lost their access.");
    return caller;
  };
  return openContext({ platform, identity, origin, client: null });
}

/** `browserUserId` is who the browser that came back is signed in to Patchbay as. */
export async function finishFlow(
  platform: Platform,
  flow: Flow,
  callback: URL,
  browserUserId: string | undefined,
): Promise<Server> {
  const { server: begun, pending } = flow;
  // Otherwise anyone could pass their link to a colleague, and get the colleague's account when they consent.
  if (begun.personal && browserUserId !== flow.userId) {
    throw new Failure(
      "access_denied",
      "A personal connection must be finished in a browser that is signed in to Patchbay as the person who started it. Nothing was connected. Sign in and choose Connect yourself.",
    );
  }
  const context = await starterOf(platform, flow, callback.origin);
  const server = await connectableServer(context, begun);
  const { id, url, personal } = server.registration;
  if (id !== begun.id || url !== begun.url || personal !== begun.personal) throw changedMeanwhile(begun.name);
  const tokens = await finishAuthorization(anonymous(begun), pending, callback.searchParams);
  const { authority, client, resource, scope } = pending;
  return saveConnection(context, server, { authority, client, resource, tokens }, tokens.scope ?? scope);
}
