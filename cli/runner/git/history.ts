import type { Commit, Standing } from "../../../core/runners/wire/git.ts";
import { Blocked, gitFailed, HEAD, items, type Repository } from "./repository.ts";

const REFUSED_LOGIN = /could not read Username|Authentication failed|returned error: 40[13]/;

export async function resolve({ attempt }: Repository, ref: string): Promise<string | undefined> {
  return (await attempt(["rev-parse", "--verify", "--quiet", ref])).output.trim() || undefined;
}

/** Where the remote's branch was at the last fetch or push. */
export const remoteTip = (repository: Repository, branch: string): Promise<string | undefined> =>
  resolve(repository, `refs/remotes/origin/${branch}`);

export function commit(
  { git }: Repository,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  return git(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], `${message}\n`);
}

export const moveHead = ({ git }: Repository, sha: string): Promise<string> => git(["update-ref", HEAD, sha]);

/** Merges two commits without touching the folder, so a conflict leaves no markers behind. */
export async function merge(
  repository: Repository,
  ours: string,
  theirs: string,
  message: string,
): Promise<string> {
  const { attempt } = repository;
  const base = (await attempt(["merge-base", ours, theirs])).output.trim();
  if (base === theirs) return ours;
  if (base === ours) return theirs;
  const merged = await attempt([
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    ours,
    theirs,
  ]);
  const [tree, ...conflicted] = items(merged.output);
  if (!tree) throw gitFailed(merged);
  if (merged.code !== 0)
    throw new Blocked("merge_conflict", `Both sides changed ${conflicted.slice(0, 20).join(", ")}.`);
  return commit(repository, tree, [ours, theirs], message);
}

export async function log({ git }: Repository, limit: number): Promise<Commit[]> {
  const listed = await git([
    "log",
    "-z",
    `--max-count=${limit}`,
    "--format=%H%n%h%n%an%n%aI%n%s",
    HEAD,
    "--",
  ]);
  return items(listed).map((entry) => {
    const [sha = "", short_sha = "", author = "", date = "", message = ""] = entry.split("\n");
    return { sha, short_sha, message, author, date };
  });
}

export async function standing(repository: Repository): Promise<Standing> {
  const { git, working_branch } = repository;
  const remote = await remoteTip(repository, working_branch);
  const counts = await git([
    "rev-list",
    "--left-right",
    "--count",
    remote ? `${HEAD}...${remote}` : `${HEAD}`,
    "--",
  ]);
  const [left = 0, right = 0] = counts.split("\t").map(Number);
  const commit_sha = await git(["rev-parse", HEAD]);
  return remote ? { commit_sha, ahead: left, behind: right } : { commit_sha, ahead: left + right, behind: 0 };
}

async function exchange({ connect }: Repository, args: string[]): Promise<void> {
  const finished = await connect(args);
  if (finished.code === 0) return;
  if (REFUSED_LOGIN.test(finished.error))
    throw new Blocked("no_write_credentials", "The Git host did not accept the token for this repository.");
  if (finished.error.includes("! [rejected]"))
    throw new Blocked("push_rejected", "The remote branch has commits that the agent's folder lacks.");
  throw gitFailed(finished);
}

export function fetch(repository: Repository): Promise<void> {
  const everyBranch = "+refs/heads/*:refs/remotes/origin/*";
  return exchange(repository, [
    "fetch",
    "--quiet",
    "--prune",
    "--no-tags",
    "--no-recurse-submodules",
    "--",
    repository.url,
    everyBranch,
  ]);
}

export async function push(
  repository: Repository,
  sha: string,
  branch: string,
  force = false,
): Promise<void> {
  const refspec = `${force ? "+" : ""}${sha}:refs/heads/${branch}`;
  await exchange(repository, ["push", "--quiet", "--no-recurse-submodules", "--", repository.url, refspec]);
  await repository.git(["update-ref", `refs/remotes/origin/${branch}`, sha]);
}
