import { z } from "zod";
import { operation } from "../calls/operation.ts";
import { invalidField } from "../failure.ts";
import { refName } from "../folders/repository.ts";
import { clip, id, loginOf, markdown, next_page, nextPage, pageFields, pageQuery, text } from "./fields.ts";
import { ofPull, pullAt, readPull } from "./pull.ts";
import { baseOf, inRepository, onGithub } from "./repository.ts";

const MAX_BODY = 20_000;
/** The patches of one page share this many characters. */
const PATCH_BUDGET = 80_000;

const title = z.string().trim().min(1).max(256);

const pullView = z.object({
  number: id,
  title: z.string(),
  state: z.string().describe("open, closed or merged"),
  draft: z.boolean(),
  author: text,
  head: z.string(),
  head_sha: z.string(),
  base: z.string(),
  updated_at: z.string(),
  url: z.string(),
});

type Pull = Pick<
  Awaited<ReturnType<typeof readPull>>,
  "number" | "title" | "draft" | "merged_at" | "updated_at" | "html_url"
> & {
  state: string;
  user: { login: string } | null;
  head: { ref: string; sha: string };
  base: { ref: string };
};

function describe(pull: Pull): z.input<typeof pullView> {
  return {
    number: pull.number,
    title: pull.title,
    state: pull.merged_at ? "merged" : pull.state,
    draft: pull.draft ?? false,
    author: loginOf(pull.user),
    head: pull.head.ref,
    head_sha: pull.head.sha,
    base: pull.base.ref,
    updated_at: pull.updated_at,
    url: pull.html_url,
  };
}

const listPulls = operation({
  ...onGithub,
  name: "pr_list",
  description: "List pull requests, newest first.",
  group: "read",
  route: "GET /api/github/pulls",
  input: inRepository.extend({
    state: z.enum(["open", "closed", "all"]).default("open"),
    head: refName.optional().describe("Only those from this branch"),
    base: refName.optional().describe("Only those into this branch"),
    ...pageFields,
  }),
  output: z.object({ pulls: z.array(pullView), next_page }),
  async handler(_context, { state, head, base, ...paging }, { github, at }) {
    const query = { ...at, ...pageQuery(paging), state, base, head: head && `${at.owner}:${head}` };
    const listed = await github.request("GET /repos/{owner}/{repo}/pulls", query);
    return { pulls: listed.data.map(describe), next_page: nextPage(listed, paging) };
  },
});

const getPull = operation({
  ...onGithub,
  name: "pr_get",
  description: "Describe a pull request, and whether it can be merged.",
  group: "read",
  route: "GET /api/github/pulls/:number",
  input: ofPull,
  output: pullView.extend({
    body: z.string(),
    mergeable: z.boolean().nullable().describe("Null while GitHub works it out"),
    mergeable_state: z.string(),
    labels: z.array(z.string()),
    requested_reviewers: z.array(z.string()),
    changed_files: z.int(),
    additions: z.int(),
    deletions: z.int(),
  }),
  async handler(_context, input, repository) {
    const pull = await readPull(repository, input);
    const { mergeable, mergeable_state, changed_files, additions, deletions } = pull;
    return {
      ...describe(pull),
      mergeable,
      mergeable_state,
      changed_files,
      additions,
      deletions,
      labels: pull.labels.map(({ name }) => name),
      requested_reviewers: pull.requested_reviewers?.map(({ login }) => login) ?? [],
      body: clip(pull.body, MAX_BODY),
    };
  },
});

const listFiles = operation({
  ...onGithub,
  name: "pr_files",
  description:
    "List the files that a pull request changes, with their patches. A lower limit gives each patch more room.",
  group: "read",
  route: "GET /api/github/pulls/:number/files",
  input: ofPull.extend(pageFields),
  output: z.object({
    files: z.array(
      z.object({
        path: z.string(),
        previous_path: z.string().optional(),
        status: z.string(),
        additions: z.int(),
        deletions: z.int(),
        patch: text.describe("Null for a binary file, or one that GitHub finds too large"),
      }),
    ),
    next_page,
  }),
  async handler(_context, input, repository) {
    const query = { ...(await pullAt(repository, input)), ...pageQuery(input) };
    const listed = await repository.github.request(
      "GET /repos/{owner}/{repo}/pulls/{pull_number}/files",
      query,
    );
    const room = Math.floor(PATCH_BUDGET / listed.data.length);
    const files = listed.data.map(({ filename, previous_filename, status, additions, deletions, patch }) => ({
      path: filename,
      previous_path: previous_filename,
      status,
      additions,
      deletions,
      patch: patch ? clip(patch, room) : null,
    }));
    return { files, next_page: nextPage(listed, input) };
  },
});

const listChecks = operation({
  ...onGithub,
  name: "pr_checks",
  description:
    "List the checks and commit statuses of a pull request's last commit. A check from Actions has the id of its job.",
  group: "read",
  route: "GET /api/github/pulls/:number/checks",
  input: ofPull.extend(pageFields),
  output: z.object({
    head_sha: z.string(),
    checks: z.array(z.object({ id, name: z.string(), state: z.string(), summary: z.string(), url: text })),
    next_page,
  }),
  async handler(_context, input, repository) {
    const { github, at } = repository;
    const ref = (await readPull(repository, input)).head.sha;
    const query = { ...at, ref, ...pageQuery(input) };
    const [runs, combined] = await Promise.all([
      github.request("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", query),
      github.request("GET /repos/{owner}/{repo}/commits/{ref}/status", query),
    ]);
    const checks = [
      ...runs.data.check_runs.map(({ id, name, status, conclusion, output, html_url }) => ({
        id: Number(id),
        name,
        state: conclusion ?? status,
        summary: clip(output.title, 300),
        url: html_url,
      })),
      ...combined.data.statuses.map(({ id, context, state, description, target_url }) => ({
        id,
        name: context,
        state,
        summary: clip(description, 300),
        url: target_url,
      })),
    ];
    return { head_sha: ref, checks, next_page: nextPage(runs, input) ?? nextPage(combined, input) };
  },
});

const createPull = operation({
  ...onGithub,
  name: "pr_create",
  description: "Open a pull request from a branch that has been pushed.",
  group: "write",
  route: "POST /api/github/pulls",
  creates: true,
  input: inRepository.extend({
    title,
    body: markdown.optional(),
    head: refName.optional().describe("The branch with the changes. On a task, its own by default"),
    base: refName.optional().describe("The default branch, unless you name another"),
    draft: z.boolean().optional(),
  }),
  output: pullView,
  async handler(_context, { title, body, draft, ...branches }, repository) {
    const { github, at, task } = repository;
    const head = branches.head ?? task?.branch;
    if (!head) throw invalidField("head", "Required, except in a run on a task");
    const base = branches.base ?? (await baseOf(repository));
    const wanted = { ...at, title, body, draft, head, base };
    return describe((await github.request("POST /repos/{owner}/{repo}/pulls", wanted)).data);
  },
});

const updatePull = operation({
  ...onGithub,
  name: "pr_update",
  description: "Change a pull request's title or description, or close or reopen it.",
  group: "write",
  route: "PATCH /api/github/pulls/:number",
  input: ofPull.extend({
    title: title.optional(),
    body: markdown.optional(),
    state: z.enum(["open", "closed"]).optional(),
  }),
  output: pullView,
  async handler(_context, { title, body, state, number }, repository) {
    const wanted = { ...(await pullAt(repository, { number })), title, body, state };
    return describe(
      (await repository.github.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", wanted)).data,
    );
  },
});

const mergePull = operation({
  ...onGithub,
  name: "pr_merge",
  description: "Merge a pull request.",
  group: "deploy",
  route: "POST /api/github/pulls/:number/merge",
  input: ofPull.extend({
    method: z.enum(["merge", "squash", "rebase"]).default("merge"),
    head_sha: z
      .string()
      .regex(/^[0-9a-f]{40,64}$/, "Give the whole hash, as pr_get does")
      .optional()
      .describe("The commit that you checked. If another has been pushed since, nothing is merged"),
    title: title.optional().describe("Of the commit"),
    message: markdown.optional(),
  }),
  output: z.object({ merged: z.boolean(), sha: z.string() }),
  async handler(_context, input, repository) {
    const { data } = await repository.github.request("PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", {
      ...(await pullAt(repository, input)),
      merge_method: input.method,
      sha: input.head_sha,
      commit_title: input.title,
      commit_message: input.message,
    });
    return { merged: data.merged, sha: data.sha };
  },
});

export const pullOperations = [listPulls, getPull, listFiles, listChecks, createPull, updatePull, mergePull];
