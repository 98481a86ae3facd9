import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { useTool } from "../../../support/agents.ts";
import { ok } from "../../../support/clients/actor.ts";
import { TOKENS } from "../../../support/github.ts";
import { newUser } from "../../../support/make.ts";
import { temporaryFolder } from "../../support/cleanup.ts";
import { type Patchbay, startPatchbay } from "../../support/patchbay.ts";
import { startRunner } from "../../support/runner.ts";
import { agentIn, COMMANDS } from "../agents/workshop.ts";
import { git, startGitServer, writeFiles } from "./git-server.ts";

let host: Awaited<ReturnType<typeof startGitServer>>;
let patchbay: Patchbay;
let runner: Awaited<ReturnType<typeof startRunner>>;
let count = 0;

beforeAll(async () => {
  host = await startGitServer();
  patchbay = await startPatchbay({ settings: { PATCHBAY_GITHUB_API_URL: host.url } });
  runner = await startRunner(patchbay.url, patchbay.admin, { agents: COMMANDS, git: { hosts: [host.url] } });
});

async function newAgent(on = runner) {
  const name = `writer-${++count}`;
  const agent = await agentIn(patchbay, on, "shell", { name });
  const tool = (called, input = {}) => useTool(patchbay.admin, called, { agent_name: name, ...input });
  const write = (files) => writeFiles(agent.file(""), files);
  const link = (more = {}) => tool("initialize_github_sync", { repo_owner: "own", repo_name: name, ...more });
  return { ...agent, tool, write, link, remote: host.repository(`own/${name}`) };
}

async function linkedAgent(files = { "a.txt": "a\n", "b.txt": "b\n" }) {
  const agent = await newAgent();
  agent.write(files);
  await agent.tool("set_agent_github_pat", { pat: TOKENS.own });
  const linked = await agent.link();
  expect(linked).toMatchObject({ success: true });
  return { ...agent, branch: linked.working_branch };
}

test("what an agent writes is committed and pushed to a new private repository, without its credentials", async () => {
  const { name, tool, run, remote, branch } = await linkedAgent();
  const creation = host.requests.find(({ url }) => url.pathname === "/user/repos");
  expect(JSON.parse(creation.body)).toEqual({ name, private: true });
  expect(remote.files("main")).toEqual(["a.txt", "b.txt"]);
  await useTool(patchbay.admin, "inject_credentials", { name, files: { ".env": "A=1" } });
  await run("echo new > report.md; rm b.txt; echo '!.env' > .gitignore; cp .env .env.local");

  expect(await tool("get_git_status")).toMatchObject({
    branch,
    files_changed: 3,
    ahead: 0,
    remote_error: null,
  });
  const message = "--amend $(touch oops) ünï";
  const synced = await tool("git_sync", { message });

  expect(synced).toMatchObject({
    files_changed: 3,
    removed_paths: ["b.txt"],
    withheld_paths: [".env", ".env.local"],
  });
  expect(remote.git("log", "-1", "--format=%H %an %s", branch)).toBe(
    `${synced.commit_sha} ${name} ${message}`,
  );
  expect(remote.files(branch)).toEqual([".gitignore", "a.txt", "report.md"]);
  expect((await tool("get_git_log", { limit: 1 })).commits).toMatchObject([
    { sha: synced.commit_sha, message, author: name },
  ]);
  expect(await tool("git_sync")).toMatchObject({ files_changed: 0, commit_sha: synced.commit_sha });
  expect(await tool("get_git_sync_state")).toMatchObject({ state: "green", consecutive_failures: 0 });
});

test("paths choose what is committed, and are never options or patterns", async () => {
  const { tool, write, remote, branch } = await linkedAgent();
  write({ "--all": "x", "docs/one.md": "1", "other.md": "2" });

  await tool("git_sync", { paths: ["--all", "docs/"] });

  expect(remote.files(branch)).toEqual(["--all", "a.txt", "b.txt", "docs/one.md"]);
  expect((await tool("git_sync", { paths: ["*.md"] })).code).toBe("not_found");
  expect((await tool("git_sync", { paths: ["../x"] })).code).toBe("invalid_input");
});

test("no hook, filter or config in the folder is run, and the token is on no disk and in no run", async () => {
  const { tool, write, file, run, remote, branch } = await linkedAgent();
  const mark = join(temporaryFolder(), "ran");
  const script = `#!/bin/sh\ntouch ${mark}\ncat\n`;
  write({ "nested/x": "x", "mark.sh": script, ".gitattributes": "* filter=own merge=own\n" });
  for (const folder of [file(""), file("nested")]) {
    git(folder, "init");
    git(folder, "commit", "--allow-empty", "--message=Own");
    for (const key of ["core.fsmonitor", "filter.own.clean", "filter.own.smudge", "credential.helper"])
      git(folder, "config", key, file("mark.sh"));
    for (const hook of ["pre-commit", "pre-push", "post-merge", "reference-transaction"])
      writeFiles(folder, { [`.git/hooks/${hook}`]: script });
  }
  remote.push("main", { "c.txt": "c" });

  expect(await tool("git_sync", { strategy: "pull_first" })).toMatchObject({ success: true });
  await tool("get_git_status");

  expect(remote.files(branch)).toEqual([".gitattributes", "a.txt", "b.txt", "c.txt", "mark.sh"]);
  expect(existsSync(mark)).toBe(false);
  const forms = [TOKENS.own, btoa(`x-access-token:${TOKENS.own}`)];
  expect(spawnSync("grep", ["-rlF", forms.join("\n"), runner.folder]).status).toBe(1);
  expect((await run("env")).response).not.toMatch(/token-of|GIT_/);
});

test("a pull refuses, keeps or discards uncommitted changes, and a conflict changes nothing", async () => {
  const { tool, write, text, remote, branch } = await linkedAgent();
  write({ "a.txt": "mine\n", "new.txt": "new", ".env": "MINE=1" });
  remote.push("main", { "b.txt": "theirs\n", ".env": "THEIRS=1" });

  expect(await tool("git_pull")).toMatchObject({
    code: "conflict",
    status: 409,
    conflict_type: "local_uncommitted",
  });
  expect(await tool("git_pull", { strategy: "stash_reapply" })).toMatchObject({ success: true, ahead: 1 });
  expect(["a.txt", "b.txt", "new.txt", ".env"].map(text)).toEqual(["mine", "theirs", "new", "MINE=1"]);
  expect((await tool("get_git_status")).changes).toEqual([
    { path: "a.txt", status: "modified" },
    { path: "new.txt", status: "added" },
  ]);

  remote.push(branch, { "a.txt": "theirs\n" });
  expect(await tool("git_pull", { strategy: "stash_reapply" })).toMatchObject({
    conflict_type: "merge_conflict",
    detail: "Both sides changed a.txt.",
  });
  expect(text("a.txt")).toBe("mine");
  expect(await tool("git_pull", { strategy: "force_reset" })).toMatchObject({ ahead: 0, behind: 0 });
  expect(["a.txt", "new.txt", ".env"].map(text)).toEqual(["theirs", "new", "MINE=1"]);
});

test("a rejected push counts as a failure until pull_first or force_push settles it", async () => {
  const { tool, write, remote, branch } = await linkedAgent();
  remote.push(branch, { "theirs.txt": "x" });
  write({ "mine.txt": "x" });

  for (let tries = 0; tries < 3; tries++)
    expect((await tool("git_sync")).conflict_type).toBe("push_rejected");
  expect(await tool("get_git_status")).toMatchObject({ ahead: 1, behind: 1 });
  expect(await tool("get_git_sync_state")).toMatchObject({
    state: "red",
    consecutive_failures: 3,
    behind: 1,
  });

  await tool("git_sync", { strategy: "pull_first" });
  expect(remote.files(branch)).toEqual(["a.txt", "b.txt", "mine.txt", "theirs.txt"]);
  expect((await tool("get_git_sync_state")).state).toBe("green");
  remote.push(branch, { "unwanted.txt": "x" });
  await tool("git_sync", { strategy: "force_push" });
  expect(remote.files(branch)).not.toContain("unwanted.txt");
});

test("a reset takes the main branch, keeps the agent's state, and waits for no execution", async () => {
  const { tool, write, text, file, start, wrote, ended, remote, branch } = await linkedAgent();
  write({ "a.txt": "drifted", "stray.txt": "x", "memory/facts.md": "kept", ".env": "A=1" });
  await tool("git_sync");
  write({ "data/late.csv": "kept too" });
  remote.push("main", { "a.txt": "second edition" });
  const execution = await start("echo on > busy; while [ -e busy ]; do sleep 0.1; done");
  await wrote("busy");
  expect((await tool("reset_to_main_preserve_state")).conflict_type).toBe("agent_busy");
  rmSync(file("busy"));
  await ended(execution);

  const reset = await tool("reset_to_main_preserve_state");

  expect(reset.files_preserved).toEqual(["data/late.csv", "memory/facts.md"]);
  expect(["a.txt", "stray.txt", "memory/facts.md", ".env"].map(text)).toEqual([
    "second edition",
    "",
    "kept",
    "A=1",
  ]);
  expect(remote.git("rev-parse", `${branch}^`)).toBe(remote.git("rev-parse", "main"));
  expect(remote.files(branch)).toEqual(["a.txt", "b.txt", "data/late.csv", "memory/facts.md"]);
  remote.git("update-ref", "-d", "refs/heads/main");
  expect((await tool("reset_to_main_preserve_state")).conflict_type).toBe("no_remote_main");
});

test("an existing repository keeps its main branch, and only an admin lends the workspace's token", async () => {
  const { name, path, tool, link, write, text, remote } = await newAgent();
  const { admin } = patchbay;
  expect((await tool("git_sync")).conflict_type).toBe("no_git_config");
  expect((await link()).conflict_type).toBe("no_write_credentials");
  await ok(admin.put("/api/settings/github-pat", { pat: TOKENS.shared }));
  expect((await link({ create_repo: false })).code).toBe("not_found");
  remote.create();
  remote.push("main", { "README.md": "theirs", "both.txt": "theirs" });
  write({ "both.txt": "mine" });

  const { working_branch } = await link();

  expect(["README.md", "both.txt"].map(text)).toEqual(["theirs", "mine"]);
  expect([working_branch, "main"].map((branch) => remote.git("show", `${branch}:both.txt`))).toEqual([
    "mine",
    "theirs",
  ]);
  expect(await link({ repo_owner: "some-org" })).toMatchObject({ github_repo: `some-org/${name}` });
  await ok(admin.put("/api/settings/github-pat", { pat: "" }));
  expect((await tool("git_sync")).conflict_type).toBe("no_write_credentials");
  await ok(admin.put("/api/settings/github-pat", { pat: TOKENS.shared }));
  const member = await newUser(admin);
  await ok(admin.put(`${path}/owner`, { user_id: member.id }));
  expect((await tool("git_sync")).conflict_type).toBe("no_git_config");
  const relinked = await member.post(`${path}/git/initialize`, { repo_owner: "own", repo_name: name });
  expect(relinked.text).toContain("no_write_credentials");
  await ok(admin.put("/api/settings/github-pat", { pat: "" }));
});

test("a runner reaches only the Git hosts of its own config", async () => {
  const strict = await startRunner(
    patchbay.url,
    patchbay.admin,
    { agents: COMMANDS, git: {} },
    { name: "strict" },
  );
  const { tool, link, remote } = await newAgent(strict);
  await tool("set_agent_github_pat", { pat: TOKENS.own });

  expect(await link()).toMatchObject({
    code: "runner_lacks_ability",
    error: expect.stringContaining("git.hosts"),
  });
  expect(remote.git("branch")).toBe("");
});
