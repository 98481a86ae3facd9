import { expect, vi } from "vitest";
import { until } from "../support/agents.ts";
import { grantCredential, grantStages, newProject } from "../support/board.ts";
import { ok, restClient } from "../support/clients/rest.ts";
import { connectRunner } from "./runner.ts";
import { secret, TEXT } from "./world/marks.ts";

const GRANTS = ["sandbox", "browser", "github"];

/** An agent whose folder is synced with a repository. It is idle, as pulling needs it to be. */
async function sync(keeper, name: string) {
  await ok(keeper.put(`/api/agents/${name}/github-pat`, { pat: secret("synced-github") }));
  await ok(keeper.post(`/api/agents/${name}/git/initialize`, { repo_owner: "acme", repo_name: "skills" }));
}

/** An agent at work on a task, and so with a sandbox, a browser and a working tree. */
async function setToWork(team, runner, name: string) {
  await grantStages(team, { name }, { "In progress": GRANTS });
  const project = await newProject(team, { name: "victim-code", repository: "acme/skills" });
  await grantCredential(team, "victim-github", { project: project.name });
  const task = await project.newTask({ title: TEXT, agent: name });
  const { execution_id } = await task.move("In progress");
  await vi.waitFor(() => expect(runner.runKeys.has(execution_id)).toBe(true), 50_000);
  const run = restClient(runner.runKeys.get(execution_id));
  const { evidence_id } = await ok(run.post("/api/browser/screenshot", { caption: TEXT }));
  return { run, execution_id, evidence_id };
}

/** Connects the victim's runner, and gives the victim all that needs one. */
export async function furnishWorkshop({ team, keeper, runnerToken }, services) {
  const runner = await connectRunner(runnerToken, services);
  await until(async () => (await team.get("/api/servers/victim-hosted")).body, { tools: expect.any(Array) });
  const place = async (name: string) => {
    const { id } = await ok(keeper.post("/api/agents", { name, description: TEXT, grants: GRANTS }));
    const runtime = { type: "runner", runner: "victim-runner", command: "work" };
    await ok(team.put(`/api/agents/${name}/settings`, { runtime }));
    return id;
  };
  const [syncedId, builderId] = await Promise.all(["victim-synced", "victim-builder"].map(place));
  const [work] = await Promise.all([
    setToWork(team, runner, "victim-builder"),
    sync(keeper, "victim-synced"),
  ]);
  /** The run would otherwise wait minutes for its runner, in the midst of other files' tests. */
  async function close() {
    runner.stop();
    await ok(team.post(`/api/agents/victim-builder/executions/${work.execution_id}/cancel`));
  }
  return { runner, syncedId, builderId, close, ...work };
}
