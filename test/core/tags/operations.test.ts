import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { newUser } from "../../support/setup.ts";
import { teamWithAgent } from "../files/team.ts";

const helper = { agent_name: "helper" };

test("tags are tidied, sorted and limited", async () => {
  const { tool } = await teamWithAgent();

  expect((await tool("set_agent_tags", { ...helper, tags: [" Prod ", "prod", "eu"] })).tags).toEqual([
    "eu",
    "prod",
  ]);
  expect((await tool("tag_agent", { ...helper, tag: "beta" })).tags).toEqual(["beta", "eu", "prod"]);
  expect((await tool("untag_agent", { ...helper, tag: "EU" })).tags).toEqual(["beta", "prod"]);
  expect((await tool("tag_agent", { ...helper, tag: "two words" })).code).toBe("invalid_input");
  await tool("set_agent_tags", { ...helper, tags: Array.from({ length: 100 }, (_, at) => `t${at}`) });
  expect((await tool("tag_agent", { ...helper, tag: "more" })).error).toContain("100 tags");
  expect((await tool("get_agent_tags", helper)).tags).toHaveLength(100);
});

test("the count covers the agents that the caller may use, and departments are for admins", async () => {
  const { team, tool } = await teamWithAgent();
  const member = await newUser(team);
  await ok(member.post("/api/agents", { name: "own" }));
  await ok(member.put("/api/agents/own/tags", { tags: ["prod", "dept-sales"] }));
  await tool("set_agent_tags", { ...helper, tags: ["prod", "alpha"] });

  expect((await tool("list_tags")).tags.map(({ tag, count }) => `${tag} ${count}`)).toEqual([
    "prod 2",
    "alpha 1",
    "dept-sales 1",
  ]);
  expect((await ok(member.get("/api/tags"))).tags).toEqual([{ tag: "prod", count: 1 }]);
  expect((await member.post("/api/agents/helper/tags/mine")).status).toBe(403);
});

test("an agent cannot drop its department by replacing its tags", async () => {
  const replace = [{ call: "set_agent_tags", with: { ...helper, tags: ["free"] } }];
  const { tool, chat } = await teamWithAgent(({ results }) => results[0] ?? replace);
  await tool("tag_agent", { ...helper, tag: "dept-sales" });

  expect(await chat("Go")).toContain("Only a person");
  expect((await tool("get_agent_tags", helper)).tags).toEqual(["dept-sales"]);
});
