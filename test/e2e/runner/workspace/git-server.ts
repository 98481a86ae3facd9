import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { githubApi, TOKENS } from "../../../support/github.ts";
import { serve } from "../../../support/http/serve.ts";
import { atEnd, temporaryFolder } from "../../support/cleanup.ts";

const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
const AUTHOR = ["-c", "user.name=colleague", "-c", "user.email=colleague@example.com"];

export const git = (cwd: string, ...args: string[]) =>
  execFileSync("git", [...AUTHOR, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** Real repositories behind Git's own HTTP server, with GitHub's API in front. Both want a token. */
export async function startGitServer() {
  const root = temporaryFolder();
  const pathOf = (name: string) => join(root, `${name}.git`);
  const create = (name: string) => git(root, "init", "--bare", "--initial-branch=main", pathOf(name));
  const api = githubApi({ create, exists: (name) => existsSync(pathOf(name)) });
  const logins = new Set(Object.values(TOKENS).map((token) => `Basic ${btoa(`x-access-token:${token}`)}`));

  const server = await serve(async (request, received) => {
    const { method, url, headers } = received;
    if (!url.pathname.includes(".git/")) return api(received);
    if (!logins.has(headers.authorization))
      return new Response(null, { status: 401, headers: { "www-authenticate": "Basic" } });
    const output = execFileSync("git", ["http-backend"], {
      input: await request.bytes(),
      env: {
        ...{ ...env, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: "1", REMOTE_USER: "someone" },
        ...{ REQUEST_METHOD: method, PATH_INFO: url.pathname, QUERY_STRING: url.search.slice(1) },
        ...{ CONTENT_TYPE: headers["content-type"], HTTP_CONTENT_ENCODING: headers["content-encoding"] },
      },
    });
    const end = output.indexOf("\r\n\r\n");
    const head = output.toString("latin1", 0, end).split("\r\n");
    return new Response(output.subarray(end + 4), { headers: head.map((line) => line.split(": ")) });
  });
  atEnd(server.stop);

  function repository(name: string) {
    const inside = (...args: string[]) => git(pathOf(name), ...args);
    return {
      git: inside,
      create: () => create(name),
      files: (branch: string) => inside("ls-tree", "-r", "--name-only", branch).split("\n"),
      /** Someone else commits these files to a branch. */
      push(branch: string, files: Record<string, string>) {
        const clone = temporaryFolder();
        git(clone, "clone", pathOf(name), ".");
        if (inside("branch", "--list", branch)) git(clone, "checkout", branch);
        writeFiles(clone, files);
        git(clone, "add", "--all");
        git(clone, "commit", "--message=From elsewhere");
        git(clone, "push", "origin", `HEAD:refs/heads/${branch}`);
      },
    };
  }
  return { ...server, logins, repository };
}
