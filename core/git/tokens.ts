import { eq } from "drizzle-orm";
import { preferences } from "../../schema/access.ts";
import { githubTokens } from "../../schema/git.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { githubApi } from "../folders/repository.ts";
import { seal, unseal } from "../vault/seal.ts";
import { github } from "./github.ts";

export const WORKSPACE_TOKEN = "github_token";

/** With the API that accepted it, so that a change of the setting cannot send it to another host. */
interface BoundToken {
  token: string;
  api: string;
}

const subjectOf = (holderId: string): string => `github token ${holderId}`;

/** Checks a token with GitHub, and encrypts it for an agent or a workspace. */
export async function acceptToken({ platform: { settings } }: Context, holderId: string, token: string) {
  const login = await github(settings, token).login();
  const bound: BoundToken = { token, api: githubApi(settings) };
  return { login, sealed: await seal(settings, subjectOf(holderId), bound) };
}

export async function sealedTokens({ store }: Context, agentId: string) {
  const [own, shared] = await Promise.all([
    store.select(githubTokens, eq(githubTokens.agentId, agentId)).get(),
    store.select(preferences, eq(preferences.name, WORKSPACE_TOKEN)).get(),
  ]);
  return { own: own?.sealed, shared: shared?.value };
}

/** The agent's own token, or else the workspace's if it may have that. */
export async function tokenFor(
  context: Context,
  agentId: string,
  mayShare: boolean,
): Promise<string | undefined> {
  const { settings } = context.platform;
  const { own, shared } = await sealedTokens(context, agentId);
  const sealed = own ?? (mayShare ? shared : undefined);
  if (!sealed) return undefined;
  const { token, api } = await unseal<BoundToken>(
    settings,
    subjectOf(own ? agentId : context.caller.workspace.id),
    sealed,
  );
  if (api === githubApi(settings)) return token;
  throw new Failure(
    "credential_unusable",
    `The GitHub token was entered for ${api}. Enter one for this host.`,
  );
}
