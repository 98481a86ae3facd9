import { describe, expect, test } from "vitest";
import { gate } from "../../support/agents.ts";
import { GIT_DATABASE, pullOf, startGithub } from "../../support/github-server.ts";
import { serve } from "../../support/http/serve.ts";
import { newWorkspace } from "../../support/setup.ts";

const linked = (body: object, next: URL | string) =>
  Response.json(body, { headers: { link: `<${next}>; rel="next"` } });
const runOf = (fields: object) => ({
  id: 5,
  event: "push",
  head_branch: "main",
  status: "completed",
  ...fields,
});
const jobsOf = (...jobs: object[]) => ({ total_count: jobs.length, jobs });

describe.concurrent("pull requests", () => {
  test("lists are paged by the link header, and long patches are cut", async () => {
    const github = await startGithub(await newWorkspace(), {
      "GET /pulls": ({ url }) =>
        url.searchParams.get("page") === "1"
          ? linked([pullOf()], url)
          : [pullOf({ state: "closed", merged_at: "then" })],
      "GET /pulls/7/files": [{ filename: "big.js", patch: "+".repeat(100_000) }, { filename: "logo.png" }],
    });

    expect(await github.call("pr_list", { limit: 1, head: "fix" })).toMatchObject({
      pulls: [{ state: "open" }],
      next_page: 2,
    });
    expect(Object.fromEntries(github.requests[0].url.searchParams)).toMatchObject({
      per_page: "1",
      head: "acme:fix",
    });
    expect(await github.call("pr_list", { page: 2 })).toMatchObject({
      pulls: [{ state: "merged" }],
      next_page: null,
    });
    const { files } = await github.call("pr_files", { number: 7 });
    expect(files).toMatchObject([
      { patch: expect.stringMatching(/\+\n\[60000 more characters]$/) },
      { patch: null },
    ]);
  });

  test("checks and commit statuses are asked for together, and listed as one", async () => {
    const both = gate();
    const commit = `GET /commits/${pullOf().head.sha}`;
    const github = await startGithub(await newWorkspace(), {
      "GET /pulls/7": pullOf(),
      [`${commit}/check-runs`]: async () => {
        await both.passed();
        return { check_runs: [{ id: 1, name: "test", conclusion: "failure", output: {} }] };
      },
      [`${commit}/status`]: () => {
        both.open();
        return { statuses: [{ id: 2, context: "deploy", state: "pending" }] };
      },
    });

    expect((await github.call("pr_checks", { number: 7 })).checks).toMatchObject([
      { name: "test", state: "failure" },
      { name: "deploy", state: "pending" },
    ]);
  });

  test("open feedback is found behind resolved threads, and answered only within the repository", async () => {
    const comments = { totalCount: 1, nodes: [{ id: "C1", author: null, body: "Rename this" }] };
    const thread = (id: string, isResolved: boolean) => ({
      id,
      isResolved,
      line: 3,
      opening: comments,
      latest: comments,
    });
    const github = await startGithub(await newWorkspace(), {
      "POST /graphql"({ body }) {
        const { query, variables } = JSON.parse(body);
        if (query.startsWith("mutation"))
          return { data: { addPullRequestReviewThreadReply: { comment: { url: "there" } } } };
        if (variables.id)
          return {
            data: {
              repository: { id: "R" },
              node: { repository: { id: variables.id === "T2" ? "R" : "S" } },
            },
          };
        const reviewThreads = variables.after
          ? { nodes: [thread("T2", false)], pageInfo: { hasNextPage: false } }
          : { nodes: [thread("T1", true)], pageInfo: { hasNextPage: true, endCursor: "more" } };
        return { data: { repository: { pullRequest: { reviewThreads } } } };
      },
    });

    expect(await github.call("pr_feedback", { number: 7 })).toMatchObject({
      threads: [{ thread_id: "T2", comments: [{ author: null, body: "Rename this" }], omitted_comments: 0 }],
      next_cursor: null,
    });
    expect(await github.call("pr_feedback", { number: 7, include_resolved: true })).toMatchObject({
      next_cursor: "more",
    });
    expect(await github.call("feedback_reply", { thread_id: "T2", body: 'Done "}' })).toEqual({
      url: "there",
    });
    await github.call("feedback_resolve", { thread_id: "T2" });
    for (const [tool, more] of [
      ["feedback_reply", { body: "Hello" }],
      ["feedback_resolve", {}],
    ] as const)
      expect(await github.call(tool, { thread_id: "foreign", ...more })).toMatchObject({ code: "not_found" });
    expect(github.sent("POST /graphql").filter(({ query }) => query.startsWith("mutation"))).toEqual([
      { query: expect.stringContaining("ThreadReply("), variables: { id: "T2", body: 'Done "}' } },
      { query: expect.stringContaining(" resolveReviewThread("), variables: { id: "T2" } },
    ]);
  });
});

describe.concurrent("commits from files", () => {
  test("one commit adds, changes and deletes, keeps a file executable, and starts the branch", async () => {
    const github = await startGithub(await newWorkspace(), GIT_DATABASE);
    const files = [
      { path: "bin/start", content: "" },
      { path: "logo.png", content_base64: "AAEC" },
      { path: "old.txt", delete: true },
    ];

    const result = await github.call("commit_push", { branch: "fix/login", message: "Fix it", files });

    expect(result.changes.map(({ status }) => status)).toEqual(["modified", "added", "deleted"]);
    expect(github.sent("POST /git/trees")).toMatchObject([
      {
        base_tree: "t1",
        tree: [{ mode: "100755", content: "" }, { mode: "100644", sha: "b1" }, { sha: null }],
      },
    ]);
    expect(github.sent("POST /git/commits")).toEqual([{ message: "Fix it", tree: "t2", parents: ["c1"] }]);
    expect(github.sent("POST /git/refs")).toEqual([{ ref: "refs/heads/fix/login", sha: "c2" }]);
  });

  test("nothing is committed to the default branch, over a folder, without files, or when nothing changes", async () => {
    const github = await startGithub(await newWorkspace(), {
      ...GIT_DATABASE,
      "POST /git/trees": { sha: "t1" },
    });
    const push = (file: object, branch = "fix") =>
      github.call("commit_push", { branch, message: "M", files: [file] });

    expect((await push({ path: "a", content: "a" }, "main")).reason).toContain("by a pull request");
    expect((await push({ path: "bin", content: "a" })).error).toContain("is a folder");
    expect((await push({ path: "absent", delete: true })).error).toContain("to delete");
    expect((await push({ path: "a" })).error).toContain("Give one of");
    expect(await github.call("commit_push", { branch: "fix", message: "M" })).toMatchObject({
      code: "needs_runner",
    });
    expect(await push({ path: "old.txt", content: "same" })).toMatchObject({
      commit_sha: "c1",
      changed_files: 0,
    });
    expect(github.sent("POST /git/commits")).toEqual([]);
  });
});

describe.concurrent("Actions", () => {
  test("a deploy is dispatched, watched until it needs an approval, and approved for one environment", async () => {
    const statuses = ["queued", "queued", "waiting"];
    const github = await startGithub(await newWorkspace(), {
      GET: { default_branch: "trunk" },
      "POST /actions/workflows/deploy.yml/dispatches": { workflow_run_id: 5, html_url: "there" },
      "GET /actions/runs/5": () => runOf({ status: statuses.shift() }),
      "GET /actions/runs/5/jobs": jobsOf(),
      "GET /actions/runs/5/pending_deployments": [
        { environment: { id: 1, name: "eu" } },
        { environment: { id: 2, name: "us" } },
      ],
      "POST /actions/runs/5/pending_deployments": [],
    });

    const { run_id } = await github.call("run_dispatch", {
      workflow: "deploy.yml",
      inputs: { canary: true },
    });
    expect(github.sent("POST /actions/workflows/deploy.yml/dispatches")).toMatchObject([
      { ref: "trunk", inputs: { canary: "true" } },
    ]);
    expect(await github.call("run_watch", { run_id, wait_seconds: 0 })).toMatchObject({ timed_out: true });
    expect(await github.call("run_watch", { run_id })).toMatchObject({
      timed_out: false,
      awaiting_approval: ["eu", "us"],
    });
    expect((await github.call("deployment_approve", { run_id, comment: "Go" })).error).toContain("eu, us");
    await github.call("deployment_approve", { run_id, comment: "Go", environment: "us" });
    expect(github.sent("POST /actions/runs/5/pending_deployments")).toEqual([
      { environment_ids: [2], state: "approved", comment: "Go" },
    ]);
  });

  test("an older server starts a workflow without naming its run, and a run that might deploy is not repeated", async () => {
    const github = await startGithub(await newWorkspace(), {
      "POST /actions/workflows/ci.yml/dispatches": ({ body }) =>
        body.includes("return_run_details")
          ? Response.json({ message: '"return_run_details" is not a permitted key.' }, { status: 422 })
          : new Response(null, { status: 204 }),
      "GET /actions/runs/5": runOf({}),
    });

    expect(await github.call("run_dispatch", { workflow: "ci.yml", ref: "v1" })).toEqual({
      ref: "v1",
      run_id: null,
      url: null,
    });
    expect((await github.call("run_rerun", { run_id: 5 })).reason).toContain("might deploy");
  });

  test("the failed job's log is fetched without the token, cleaned, and paged from its end", async () => {
    const lines = [..."x".repeat(90_000)].map(() => "-".repeat(100));
    lines.push("\u001b[31mFAIL\u001b[0m login", "##[error]Exit code 1", "Cleaning up");
    const storage = await serve(
      () => new Response(lines.map((line) => `2026-05-01T10:00:00.1234567Z ${line}\r\n`).join("")),
    );
    const github = await startGithub(await newWorkspace(), {
      "GET /actions/runs/5/jobs": ({ url }) =>
        url.searchParams.get("page") === "2"
          ? jobsOf({ id: 2, conclusion: "failure" })
          : linked(jobsOf({ id: 1, conclusion: "success" }), `${url}&page=2`),
      "GET /actions/jobs/2/logs": () => Response.redirect(storage.url, 302),
    });

    expect(await github.call("run_logs", { run_id: 5, lines: 2, skip: 1 })).toEqual({
      job_id: 2,
      errors: ["Exit code 1"],
      log: "FAIL login\n##[error]Exit code 1",
      next_skip: 3,
    });
    expect(storage.requests[0].headers).not.toHaveProperty("authorization");
    lines.splice(0, 90_000);
    expect(await github.call("run_logs", { job_id: 2, search: "fail" })).toMatchObject({
      log: "FAIL login",
      next_skip: null,
    });
  });
});
