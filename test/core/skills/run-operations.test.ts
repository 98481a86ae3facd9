import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { skillText } from "../../support/git-host.ts";
import { teamWithAgent } from "../files/team.ts";

/** Told a tool call as JSON, the agent makes it and repeats the result. A skill's run answers with its instructions. */
async function skilledAgent() {
  const made = await teamWithAgent(({ message, system, results }) => {
    if (message === "/sort badly") return new Response(null, { status: 400 });
    return message.startsWith("/") ? `${message}: ${system}` : (results[0] ?? [JSON.parse(message)]);
  });
  for (const content of [
    skillText("sort", "Sort them"),
    skillText("inner", "Inner steps", "user-invocable: false\n"),
    skillText("deploy", "Ship it", "disable-model-invocation: true\n"),
  ])
    await ok(made.team.post("/api/agents/helper/skills", { content }));
  const itself = async (call: string, input = {}) =>
    JSON.parse(await made.chat(JSON.stringify({ call, with: input })));
  return { ...made, itself };
}

const namesIn = ({ skills }) => skills.map(({ name }) => name);

test("an agent runs the skills that a model may invoke, each as a task of its own", async () => {
  const { itself } = await skilledAgent();

  expect(namesIn(await itself("list_runnable_skills"))).toEqual(["inner", "sort"]);
  expect(await itself("run_skill", { skill_name: "inner", input: "now" })).toMatchObject({
    triggered_by: "task",
    response: expect.stringMatching(/^\/inner now: .*Inner steps/s),
  });
  expect(await itself("run_skill", { skill_name: "deploy" })).toMatchObject({
    code: "skill_not_permitted",
    available: ["inner", "sort"],
  });
  expect(await itself("run_skill", { skill_name: "sort", input: "badly" })).toMatchObject({
    code: "skill_run_failed",
    execution_id: expect.any(String),
  });
});

test("whoever manages an agent runs the skills that people may invoke", async () => {
  const { tool } = await skilledAgent();
  const helper = { agent_name: "helper" };

  expect(namesIn(await tool("list_runnable_skills", helper))).toEqual(["deploy", "sort"]);
  expect((await tool("run_skill", { ...helper, skill_name: "deploy" })).response).toContain("Ship it");
  expect((await tool("run_skill", { ...helper, skill_name: "inner" })).code).toBe("skill_not_permitted");
});

test("a run that holds its agent's only slot is refused instead of waiting for itself", async () => {
  const { team, itself } = await skilledAgent();
  await ok(team.put("/api/agents/helper/settings", { max_parallel: 1 }));

  expect(await itself("list_runnable_skills")).toMatchObject({ enabled: false, count: 0 });
  expect((await itself("run_skill", { skill_name: "sort" })).code).toBe("skill_runner_disabled");
});
