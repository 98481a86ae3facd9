// Whether a run on the board may use a credential. Grants are read for each call, so taking one away need not wait.
import { and, eq, or, type SQL, sql } from "drizzle-orm";
import {
  credentialGrants,
  credentialDecisions as decisions,
  environments,
  type HOLDER_KINDS,
} from "../../schema/credential-grants.ts";
import type { Posting } from "../../schema/executions.ts";
import type { Context } from "../calls/context.ts";
import { Failure, toFailure } from "../failure.ts";
import { log } from "../log.ts";
import { batch, everyWorkspace } from "../storage/database.ts";
import type { Credential } from "./attach.ts";

export const KEPT_DECISIONS = 200;

export type HolderKind = (typeof HOLDER_KINDS)[number];
export type Grantable = Pick<Credential, "id" | "name">;

/** A server, as far as its secrets go. */
interface Secured {
  registration: { name: string };
  credential?: Grantable | null;
  connection: { id: string } | undefined;
}

/** No name in the vault has a colon. */
export const ACCOUNT_PREFIX = "account:";

export const isAccount = ({ name }: Pick<Grantable, "name">): boolean => name.startsWith(ACCOUNT_PREFIX);

/** The account that a workspace has connected to a server for all to use. It is granted as a credential is. */
export function sharedAccountOf(server: Secured): Grantable | undefined {
  return server.connection && { id: server.connection.id, name: ACCOUNT_PREFIX + server.registration.name };
}

/** What a run has to be granted to use a server, if that needs anything. */
export const grantableOf = (server: Secured): Grantable | undefined =>
  server.credential ?? sharedAccountOf(server);

export const columnsFor = (credential: Grantable) => ({
  credentialId: credential.id,
  ...(isAccount(credential) ? { accountId: credential.id } : { storedId: credential.id }),
});

/** The condition on `credentialGrants` for those of a run's task, project or environment. */
export function heldAt({ taskId, projectId, environment }: Posting): SQL | undefined {
  const isItsEnvironment = sql`${environments.projectId} = ${projectId} and ${environments.name} = ${environment}`;
  return or(
    eq(credentialGrants.holderId, taskId),
    eq(credentialGrants.holderId, projectId),
    eq(
      credentialGrants.holderId,
      sql`(select ${environments.id} from ${environments} where ${isItsEnvironment})`,
    ),
  );
}

async function holderAt(
  { store }: Context,
  credential: Grantable,
  posting: Posting,
): Promise<HolderKind | null> {
  const isHeld = and(eq(credentialGrants.credentialId, credential.id), heldAt(posting));
  return (await store.pick({ kind: credentialGrants.kind }, credentialGrants, isHeld).get())?.kind ?? null;
}

/** Puts a decision on the credential's page, behind the reply. Without `grantedTo`, it was a refusal. */
export function noteDecision(
  { platform, store, caller }: Context,
  credential: Grantable,
  server: string,
  grantedTo: HolderKind | null,
): void {
  const { agent, user, run } = caller;
  const at = Date.now();
  const row = {
    server,
    grantedTo,
    at,
    ...columnsFor(credential),
    callerId: (run ?? agent ?? user).id,
    allowed: grantedTo !== null,
    agentName: (agent ?? user).name,
    executionId: run?.id,
    taskId: run?.boundTo?.taskId,
    stage: run?.boundTo?.stage,
  };
  const ofCredential = eq(decisions.credentialId, credential.id);
  const tooOld = sql`rowid in (select rowid from ${decisions} where ${ofCredential} order by ${decisions.at} desc limit -1 offset ${KEPT_DECISIONS})`;
  const writing = batch(everyWorkspace(platform), [
    store.insert(decisions, row).onConflictDoUpdate({
      target: [decisions.credentialId, decisions.callerId, decisions.server, decisions.allowed],
      set: { at, grantedTo, times: sql`${decisions.times} + 1` },
    }),
    store.delete(decisions, tooOld),
  ]);
  const warn = (error: unknown): void =>
    log(
      "warn",
      "credential.decision_lost",
      `A use of "${credential.name}" was not noted: ${toFailure(error).message}`,
    );
  platform.defer(writing.catch(warn));
}

/** Throws unless the caller may have this credential sent to a server. Only work from the board needs a grant. */
export async function permitCredential(
  context: Context,
  credential: Grantable,
  server: string,
): Promise<void> {
  const posting = context.caller.run?.boundTo;
  if (!posting) return;
  const holder = await holderAt(context, credential, posting);
  if (!context.caller.run?.supposed) noteDecision(context, credential, server, holder);
  if (holder) return;
  throw new Failure(
    "access_denied",
    `The server "${server}" needs the credential "${credential.name}", which is not granted to this run's task, project or environment. An admin can grant it on the credential's page.`,
  );
}

/** The same question, for listening to a server's notices, which nobody asked for and so is no decision to show. */
export async function mayUseCredential(context: Context, credential: Grantable): Promise<boolean> {
  const posting = context.caller.run?.boundTo;
  return !posting || (await holderAt(context, credential, posting)) !== null;
}
