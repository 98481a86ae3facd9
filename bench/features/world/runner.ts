// A real runner with every ability, an agent on it whose folder is a repository, and a run that is at work on a task.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { agentIn, COMMANDS } from "../../../test/e2e/runner/agents/workshop.ts";
import { writeFiles } from "../../../test/e2e/runner/workspace/git-server.ts";
import { atEnd, temporaryFolder } from "../../../test/e2e/support/cleanup.ts";
import { STDIO_SERVER, startRunner } from "../../../test/e2e/support/runner.ts";
import { grantCredential, grantStages, newProject } from "../../../test/support/board.ts";
import { type Actor, actorOn, ok } from "../../../test/support/clients/actor.ts";
import { TOKENS } from "../../../test/support/github.ts";
import { REPOSITORY, useGithub } from "../../../test/support/github-server.ts";
import { serve } from "../../../test/support/http/serve.ts";
import { files, times, title } from "../invent.ts";
import type { startGithub } from "./github.ts";

const USUAL_FILES = 50;
const CONTROLS = `<button>Press</button><input><select><option>one</select><h1 draggable="true">Drag</h1>`;

export async function openRunner(
  team: Actor,
  github: Awaited<ReturnType<typeof startGithub>>,
  scale: number,
) {
  const keyFile = join(temporaryFolder(), "key");
  const lend = { command: "sh", args: ["-c", `printf %s "$PATCHBAY_RUN_KEY" > ${keyFile}; sleep 3600`] };
  const runner = await startRunner(team.gateway.url, team, {
    servers: { local: STDIO_SERVER },
    agents: { ...COMMANDS, lend },
    git: { hosts: [github.git.url] },
    // Chromium's own sandbox does not start as root, or in most containers.
    browser: { args: ["--no-sandbox"] },
    ssh: { host: "127.0.0.1", user: "agent", authorized_keys: "authorized_keys" },
    ...{ sandbox: null, github: null },
  });

  const builder = await agentIn({ admin: team }, runner, "echo", { name: "builder" });
  writeFiles(builder.file(""), files(USUAL_FILES * scale));
  await ok(team.put(`${builder.path}/github-pat`, { pat: TOKENS.own }));
  await ok(team.post(`${builder.path}/git/initialize`, { repo_owner: "own", repo_name: builder.name }));

  const remote = github.git.repository(REPOSITORY);
  remote.create();
  remote.push("main", files(USUAL_FILES * scale));
  const project = await newProject(team, { repository: REPOSITORY });
  await grantCredential(team, await useGithub(team, github.url, TOKENS.own), { project: project.name });
  const lender = await agentIn({ admin: team }, runner, "lend", { name: "lender", timeout_seconds: 3600 });
  await grantStages(team, lender, { "In progress": ["github", "sandbox", "browser"] });
  const task = await project.newTask({ branch: "fix", agent: lender.name });
  const { execution_id } = await task.move("In progress");
  const key = await vi.waitUntil(() => existsSync(keyFile) && readFileSync(keyFile, "utf8"), 30_000);

  const page = CONTROLS + times(USUAL_FILES * scale, () => `<p><a href="#">${title()}</a>`).join("");
  const site = await serve(() => new Response(page, { headers: { "content-type": "text/html" } }));
  atEnd(site.stop);
  return {
    ...{ runner, builder, execution_id, site: site.url },
    run: actorOn(team.gateway, key),
    tree: join(runner.folder, "tasks", task.id),
  };
}
