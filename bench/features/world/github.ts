// All of GitHub at one origin: real repositories, and the examples of its published description with longer lists.
import { startDescribedGithub } from "../../../test/e2e/github/description.ts";
import { startGitServer } from "../../../test/e2e/runner/workspace/git-server.ts";
import { atEnd } from "../../../test/e2e/support/cleanup.ts";
import { skillText, startGitHost } from "../../../test/support/git-host.ts";
import { TOKENS } from "../../../test/support/github.ts";
import { REPOSITORY } from "../../../test/support/github-server.ts";
import { type Received, serve } from "../../../test/support/http/serve.ts";
import { prose, times, word } from "../invent.ts";

/** The run that is a pull request's check, and may be run again. */
export const CHECK_RUN = 6;
/** A repository of skills. */
export const LIBRARY = "acme/library";
const LISTS = ["check_runs", "statuses", "workflows", "workflow_runs", "jobs"];

function lengthened(example: unknown, length: number): unknown {
  if (Array.isArray(example)) return times(length, (index) => example[index % example.length]);
  const entries = Object.entries(example);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, LISTS.includes(name) ? lengthened(value, length) : value]),
  );
}

/** One answer that serves each of the queries about review threads. */
function threads(length: number): object {
  const comments = () => ({
    totalCount: 3,
    nodes: times(3, (id) => ({ id, author: null, body: prose(200) })),
  });
  const thread = (line: number) => ({
    ...{ id: `thread-${line}`, path: `${word()}.ts`, line, isResolved: false, isOutdated: false },
    ...{ opening: comments(), latest: comments() },
  });
  const reviewThreads = { nodes: times(length, thread), pageInfo: { hasNextPage: false } };
  return {
    repository: { id: "home", pullRequest: { reviewThreads } },
    node: { repository: { id: "home" } },
    addPullRequestReviewThreadReply: { comment: { url: "https://example.com/comment" } },
  };
}

async function forward(
  request: Request,
  { method, url, headers }: Received,
  origin: string,
): Promise<Response> {
  const { "content-length": _length, "transfer-encoding": _coding, ...passed } = headers;
  const body = request.body && (await request.bytes());
  return fetch(new URL(url.pathname + url.search, origin), {
    method,
    headers: passed,
    body,
    redirect: "manual",
  });
}

/** `skillsHost` gets whatever comes with another token than the Git server's. */
export async function startGithub(scale: number, skillsHost: string) {
  const length = 10 * scale;
  const log = times(2000 * scale, () => `2027-01-01T00:00:00.0000000Z ${prose(20)}`).join("\n");
  const graph = JSON.stringify({ data: threads(length) });
  const particular = {
    "repos/get": () => Response.json({ default_branch: "main", clone_url: `${front.url}/${REPOSITORY}.git` }),
    "actions/download-job-logs-for-workflow-run": () => Response.redirect(`${front.url}/log`, 302),
    "repos/get-content": () =>
      Response.json({
        type: "file",
        encoding: "base64",
        content: Buffer.from(log).toString("base64", 0, 9000 * scale),
      }),
    "git/get-tree": () =>
      Response.json({
        tree: times(500 * scale, (index) => ({ path: `${word()}/${index}.ts`, mode: "100644" })),
      }),
  };
  const [library, git, described] = await Promise.all([
    startGitHost(),
    startGitServer(),
    startDescribedGithub((id, { url }) =>
      url.pathname.endsWith(`/runs/${CHECK_RUN}`)
        ? Response.json({ event: "pull_request" })
        : particular[id]?.(),
    ),
  ]);

  const skills = times(length, (index) => [`skills/s${index}/SKILL.md`, skillText(`s${index}`, prose(1500))]);
  await library.push(LIBRARY, Object.fromEntries(skills));

  /** Checking a request against the description is slow, so each is answered from there only once. */
  const known = new Map<string, Response>();
  async function example(request: Request, received: Received): Promise<Response> {
    const line = `${received.method} ${received.url.href}`;
    if (!known.has(line)) {
      const answer = await forward(request, received, described.url);
      const isPaged = received.url.searchParams.has("per_page");
      known.set(line, isPaged ? Response.json(lengthened(await answer.json(), length)) : answer);
    }
    return known.get(line).clone();
  }

  const front = await serve((request, received) => {
    const { pathname } = received.url;
    if (pathname === "/log") return new Response(log);
    if (pathname === "/graphql")
      return new Response(graph, { headers: { "content-type": "application/json" } });
    if (new RegExp(`^/repos/${REPOSITORY}\\b`).test(pathname)) return example(request, received);
    if (pathname.startsWith(`/repos/${LIBRARY}/`)) return forward(request, received, library.api.url);
    const isForGit = pathname.includes(".git/") || received.headers.authorization?.endsWith(TOKENS.own);
    return forward(request, received, isForGit ? git.url : skillsHost);
  });
  for (const { stop } of [front, library.api, library.downloads]) atEnd(stop);
  return { url: front.url, git };
}
