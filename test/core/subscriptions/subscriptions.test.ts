import { expect, test } from "vitest";
import { useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { auditedCalls, newUser, newWorkspace } from "../../support/setup.ts";
import { teamWithAgent } from "../files/team.ts";

const token = "sk-ant-oat01-plainwords";

test("a subscription is registered, replaced by name, assigned, cleared and deleted", async () => {
  const { tool } = await teamWithAgent();
  const assign = () => tool("assign_subscription", { agent_name: "helper", subscription_name: "team plan" });
  expect(await tool("list_subscriptions")).toMatchObject({ subscriptions: [], message: expect.any(String) });

  const { subscription } = await tool("register_subscription", {
    name: "team plan",
    token,
    subscription_type: "max",
  });
  await assign();
  await tool("register_subscription", { name: "team plan", token: `${token}2` });

  expect(await tool("list_subscriptions")).toMatchObject({
    count: 1,
    subscriptions: [{ id: subscription.id, subscription_type: "max", agent_count: 1, agents: ["helper"] }],
  });
  const clear = async () =>
    (await tool("clear_agent_subscription", { agent_name: "helper" })).previous_subscription;
  expect([await clear(), await clear()]).toEqual(["team plan", "none"]);

  await assign();
  await tool("register_subscription", { name: "spare", token });
  expect((await tool("delete_subscription", { subscription_name: "team plan" })).agents_cleared).toEqual([
    "helper",
  ]);
  expect((await tool("get_agent_auth", { agent_name: "helper" })).subscription_name).toBeNull();
  expect((await assign()).code).toBe("not_found");
});

test("the token reaches neither a model agent's model, nor a reply, nor the audit", async () => {
  const { team, tool, chat, model } = await teamWithAgent();
  await tool("register_subscription", { name: "plan", token });
  await tool("register_subscription", { name: "plan", tokn: token });

  const replies = [
    await tool("assign_subscription", { agent_name: "helper", subscription_name: "plan" }),
    await tool("get_agent_auth", { agent_name: "helper" }),
    await tool("list_subscriptions"),
  ];
  await chat("hello");

  expect(replies[0].injection_status).toBe("not_attempted");
  expect(replies[1]).toMatchObject({ auth_mode: "not_configured", subscription_name: "plan" });
  const audited = await auditedCalls(team, { tool: "register_subscription" }, 2);
  expect(audited[0].arguments_json).toContain("plan");
  expect(JSON.stringify([replies, audited, model.requests])).not.toContain("plainwords");
});

test("only an admin registers or assigns one, in their own workspace, and an API key is refused", async () => {
  const { team, tool } = await teamWithAgent();
  await tool("register_subscription", { name: "plan", token });
  const member = await newUser(team);
  await ok(member.post("/api/agents", { name: "mine" }));

  expect((await member.put("/api/subscriptions/agents/mine", { subscription_name: "plan" })).status).toBe(
    403,
  );
  expect((await member.get("/api/subscriptions")).status).toBe(403);
  expect((await member.delete("/api/subscriptions/agents/helper")).status).toBe(403);
  expect((await useTool(await newWorkspace(), "list_subscriptions")).count).toBe(0);
  expect((await tool("register_subscription", { name: "x", token: "sk-ant-api03-x" })).error).toContain(
    "setup-token",
  );
});
