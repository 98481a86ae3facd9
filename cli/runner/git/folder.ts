// Between the working folder and Git's trees. The index is scratch space: each of these starts by setting it.
import type { Change } from "../../../core/runners/wire/git.ts";
import { HEAD, items, type Repository } from "./repository.ts";

const STATUSES: Record<string, Change["status"]> = { A: "added", D: "deleted" };

const lines = (paths: string[]): string => paths.map((path) => `${path}\0`).join("");

export interface Snapshot {
  tree: string;
  withheld: string[];
}

/** The last commit with the folder's changes, or with those under `paths`. Secrets and nested repositories stay out. */
export async function snapshot({ git, withheld }: Repository, paths: string[] = []): Promise<Snapshot> {
  await git(["read-tree", "--reset", HEAD]);
  const listed = await git([
    "ls-files",
    "-z",
    "--modified",
    "--others",
    "--exclude-standard",
    "--",
    ...paths,
  ]);
  const changed = [...new Set(items(listed))].filter((path) => !path.endsWith("/"));
  const staged = changed.filter((path) => !withheld.test(path));
  await git(
    ["update-index", "--add", "--remove", "--replace", "--ignore-submodules", "-z", "--stdin"],
    lines(staged),
  );
  return { tree: await git(["write-tree"]), withheld: changed.filter((path) => withheld.test(path)) };
}

async function readWithoutSecrets({ git, withheld }: Repository, tree: string): Promise<void> {
  await git(["read-tree", "--reset", tree]);
  const secrets = items(await git(["ls-files", "-z"])).filter((path) => withheld.test(path));
  await git(["update-index", "--force-remove", "-z", "--stdin"], lines(secrets));
}

/** Makes the folder's files those of the tree `to`. Of the others, only those in the tree `from` are deleted. */
export async function checkOut(repository: Repository, from: string, to: string): Promise<void> {
  await readWithoutSecrets(repository, to);
  const wanted = await repository.git(["write-tree"]);
  await readWithoutSecrets(repository, from);
  await repository.git(["read-tree", "--reset", "-u", wanted]);
}

/** Writes those files of the last commit that the folder lacks, and replaces nothing. */
export async function fillIn(repository: Repository): Promise<void> {
  await readWithoutSecrets(repository, HEAD);
  const missing = await repository.git(["ls-files", "-z", "--deleted"]);
  await repository.git(["checkout-index", "-z", "--stdin"], missing);
}

/** The tree `base`, with the files that `source` has under `paths`. */
export async function overlay({ git }: Repository, base: string, source: string, paths: string[]) {
  const entries = await git(["ls-tree", "-r", "-z", source, "--", ...paths]);
  await git(["read-tree", "--reset", base]);
  await git(["update-index", "--add", "--replace", "-z", "--index-info"], entries);
  const files = items(entries).map((entry) => entry.slice(entry.indexOf("\t") + 1));
  return { tree: await git(["write-tree"]), files };
}

export async function changesBetween({ git }: Repository, from: string, to: string): Promise<Change[]> {
  const listed = await git(["diff-tree", "-r", "-z", "--name-status", from, to]);
  return [...listed.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, letter = "", path = ""]) => ({
    path,
    status: STATUSES[letter] ?? "modified",
  }));
}
