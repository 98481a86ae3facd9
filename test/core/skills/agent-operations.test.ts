import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { skillText } from "../../support/git-host.ts";
import { teamWithAgent } from "../files/team.ts";

const helper = { agent_name: "helper" };
const upload = (team, content: string, files?) => ok(team.post("/api/skills/library", { content, files }));

test("an agent is told of its skills and reads one's files when it needs them", async () => {
  const read = [{ call: "read_skill_file", with: { skill_name: "style", path: "ref/tone.md" } }];
  const { team, tool, chat, model } = await teamWithAgent(({ results }) => results[0] ?? read);
  await upload(team, skillText("style", "The long body"), { "ref/tone.md": "Be plain." });
  await upload(team, skillText("unassigned"));
  expect(await tool("assign_skill_to_agent", { ...helper, skill_name: "style" })).toMatchObject({
    delivery: { status: "injected" },
  });

  expect(JSON.parse(await chat("Write")).content).toBe("Be plain.");
  expect(model.prompts[0].system).toContain("- style: All about style.");
  expect(model.prompts[0].system).not.toMatch(/The long body|unassigned/);
});

test("a message that starts with a skill's name brings it whole, if people may invoke it", async () => {
  const { team, tool, chat } = await teamWithAgent(({ system }) => system || "none");
  await upload(team, skillText("deploy", "Ship $ARGUMENTS", "disable-model-invocation: true\n"));
  await upload(team, skillText("inner", "Inner body", "user-invocable: false\n"));
  await tool("set_agent_skills", { ...helper, skills: ["deploy", "inner"] });

  const invoked = await chat("/deploy staging");
  expect(invoked).toContain("Ship $ARGUMENTS");
  expect(invoked).not.toContain("staging");
  expect(await chat("/inner")).not.toMatch(/Inner body|deploy/);
});

test("an agent keeps its version until it is synced or the skill is rolled out", async () => {
  const { team, tool } = await teamWithAgent();
  const installed = async () => (await ok(team.get("/api/agents/helper/skills/a"))).content;
  await upload(team, skillText("a", "First"));
  await tool("assign_skill_to_agent", { ...helper, skill_name: "a" });
  await upload(team, skillText("a", "Second"));
  expect(await installed()).toContain("First");
  expect((await tool("get_agent_skills", helper)).skills).toMatchObject([{ update_available: true }]);

  expect(await tool("sync_agent_skills", helper)).toMatchObject({ skills_injected: 1, skills_unchanged: 0 });
  expect(await installed()).toContain("Second");

  await upload(team, skillText("a", "Third"));
  expect(await ok(team.post("/api/skills/library/a/roll-out"))).toEqual({ agents_updated: 1 });
  await ok(team.delete("/api/skills/library/a"));
  expect((await tool("sync_agent_skills", helper)).warnings).toEqual([
    expect.stringContaining('no longer has "a"'),
  ]);
  expect(await installed()).toContain("Third");
});

test("replacing the set is all or nothing, and leaves the agent's own skills", async () => {
  const { team, tool } = await teamWithAgent();
  const names = async () => (await tool("get_agent_skills", helper)).skills.map(({ name }) => name);
  for (const name of ["a", "b", "mine"]) await upload(team, skillText(name));
  await ok(team.post("/api/agents/helper/skills", { content: skillText("mine", "Its own") }));
  await tool("set_agent_skills", { ...helper, skills: ["a"] });

  expect((await tool("set_agent_skills", { ...helper, skills: ["b", "typo"] })).error).toContain('"typo"');
  expect(await names()).toEqual(["a", "mine"]);
  expect(await tool("set_agent_skills", { ...helper, skills: ["b", "mine"] })).toMatchObject({
    delivery: { status: "partial", conflicts: ["mine"] },
    removal: { removed: ["a"] },
  });
  expect((await ok(team.get("/api/agents/helper/skills/mine"))).content).toContain("Its own");
});

test("an agent cannot give itself a skill", async () => {
  const assign = [{ call: "assign_skill_to_agent", with: { ...helper, skill_name: "a" } }];
  const { team, chat } = await teamWithAgent(({ results }) => results[0] ?? assign);
  await upload(team, skillText("a"));

  expect(await chat("Go")).toContain("Access denied");
});
