import { and, eq, ne, sql } from "drizzle-orm";
import { executions } from "../../schema/executions.ts";
import { gitSyncs } from "../../schema/git.ts";
import type { Agent } from "../agents/agent.ts";
import type { Context } from "../calls/context.ts";
import { Failure, toFailure } from "../failure.ts";
import { SECRET_PATH } from "../files/secret-paths.ts";
import { askRunner } from "../runners/link.ts";
import { requireRunner } from "../runners/runner.ts";
import type { Checkout, Conflict, GitCalls, Standing } from "../runners/wire/git.ts";
import { tokenFor } from "./tokens.ts";

const TIMEOUT_MS = 120_000;

export type GitSync = typeof gitSyncs.$inferSelect;
export type Remote = Pick<GitSync, "url" | "mainBranch" | "workingBranch" | "sharedToken">;

type Input<Name extends keyof GitCalls> = Omit<GitCalls[Name]["input"], keyof Checkout>;
type Output<Name extends keyof GitCalls> = Exclude<GitCalls[Name]["output"], Conflict>;

const HINTS = {
  no_git_config: "Link it to a repository with initialize_github_sync.",
  no_remote_main: "Push that branch first.",
  no_write_credentials: "Give the agent a token that may write to it, with set_agent_github_pat.",
  local_uncommitted: 'Commit them with git_sync, or pull with the strategy "stash_reapply".',
  merge_conflict:
    'Nothing was changed. Merge on the Git host, or keep one side with "force_push" or "force_reset".',
  push_rejected: 'The commit is kept. Sync again with the strategy "pull_first".',
  agent_busy: "Try again when it has ended.",
};

export function conflict(type: keyof typeof HINTS, detail: string): Failure {
  const hint = HINTS[type];
  return new Failure("conflict", `${detail} ${hint}`).with({
    status: 409,
    conflict_type: type,
    detail,
    hint,
  });
}

export async function syncOf(context: Context, agent: Agent): Promise<GitSync> {
  await requireRunner(context, agent);
  const sync = await context.store.select(gitSyncs, eq(gitSyncs.agentId, agent.id)).get();
  if (sync) return sync;
  throw conflict("no_git_config", `The agent '${agent.name}' is not synced with a repository.`);
}

/** For what replaces files. An agent may still do that to its own folder, from its only execution. */
export async function requireIdle({ store, caller }: Context, agent: Agent): Promise<void> {
  const others = ne(executions.id, caller.run?.id ?? "");
  const atWork = and(
    eq(executions.agentId, agent.id),
    eq(executions.open, true),
    eq(executions.status, "running"),
    others,
  );
  if (await store.pick({ id: executions.id }, executions, atWork).get())
    throw conflict("agent_busy", `The agent '${agent.name}' is at work in its folder.`);
}

export async function askGit<Name extends keyof GitCalls>(
  context: Context,
  agent: Agent,
  remote: Remote,
  call: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  const checkout: Checkout = {
    agent: agent.id,
    author: agent.name,
    url: remote.url,
    token: call === "git.log" ? null : ((await tokenFor(context, agent.id, remote.sharedToken)) ?? null),
    main_branch: remote.mainBranch,
    working_branch: remote.workingBranch,
    withheld: SECRET_PATH.source,
  };
  const runner = await requireRunner(context, agent);
  const asked = { ...checkout, ...input } as GitCalls["git.link"]["input"];
  const output = await askRunner(context.platform, runner, call as "git.link", asked, {
    timeoutMs: TIMEOUT_MS,
  });
  if ("conflict" in output) throw conflict(output.conflict, output.detail);
  return output as Output<Name>;
}

export function recordStanding(
  { store }: Context,
  agent: Agent,
  { commit_sha, ahead, behind }: Standing,
  more: Partial<GitSync> = {},
) {
  return store.update(gitSyncs, eq(gitSyncs.agentId, agent.id), {
    commitSha: commit_sha,
    ahead,
    behind,
    ...more,
  });
}

/** Awaits a push, and records how it went for get_git_sync_state. */
export async function recordPush<Result extends Standing>(
  context: Context,
  agent: Agent,
  pushing: Promise<Result>,
): Promise<Result> {
  try {
    const result = await pushing;
    await recordStanding(context, agent, result, { syncedAt: Date.now(), failures: 0, error: null });
    return result;
  } catch (error) {
    const failure = toFailure(error);
    const failed = { failures: sql`${gitSyncs.failures} + 1`, error: failure.message };
    await context.store.update(gitSyncs, eq(gitSyncs.agentId, agent.id), failed);
    throw failure;
  }
}
