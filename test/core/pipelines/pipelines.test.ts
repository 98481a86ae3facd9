import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { teamWithAgent } from "../files/team.ts";

const agent_name = "helper";

async function teamWithFiles(files) {
  const { team, tool } = await teamWithAgent();
  for (const [path, content] of Object.entries(files))
    await ok(team.put("/api/agents/helper/files", { path: `.patchbay/${path}`, content }));
  return tool;
}

test("pipelines are listed with their newest instance, and a bad file stands alone as an error", async () => {
  const escalations = [{ status: "open" }, { status: "resolved" }, {}];
  const tool = await teamWithFiles({
    "pipelines/broken.yaml": "stages: [",
    "pipelines/huge.yaml": `# ${"x".repeat(300_000)}`,
    "pipelines/review.yaml": "name: Review\nversion: 1.10\nstages:\n  - id: draft\n  - id: check",
    "pipelines/notes.txt": "",
    "pipeline-state/review/z-old.json": '{"current_stage":"draft"}',
    "pipeline-state/review-2/other.json": "{}",
    "pipeline-state/review/a-new.json": JSON.stringify({
      current_stage: "check",
      health: "green",
      escalations,
    }),
  });

  expect(await tool("list_agent_pipelines", { agent_name })).toMatchObject([
    { pipeline_id: "broken", error: expect.stringContaining("broken.yaml") },
    { pipeline_id: "huge", error: expect.stringContaining("256 KB") },
    {
      ...{ pipeline_id: "review", name: "Review", version: "1.10", stage_count: 2 },
      latest: { instance_id: "a-new", current_stage: "check", health: "green", open_escalations: 2 },
    },
  ]);
  const state = (more) => tool("get_agent_pipeline_state", { agent_name, pipeline_id: "review", ...more });
  expect((await state({})).instance_id).toBe("a-new");
  expect((await state({ instance_id: "z-old" })).state).toEqual({ current_stage: "draft" });
});

test("no pipelines is an empty list, and an id cannot lead out of its folder", async () => {
  const tool = await teamWithFiles({ "pipeline-state/bad/1.json": "{" });
  const state = (pipeline_id) => tool("get_agent_pipeline_state", { agent_name, pipeline_id });

  expect(await tool("list_agent_pipelines", { agent_name })).toEqual([]);
  for (const id of ["..", ".", "a/b"]) expect((await state(id)).fields, id).toHaveProperty("pipeline_id");
  expect((await state("none")).code).toBe("not_found");
  expect((await state("bad")).error).toContain("is not JSON");
});
