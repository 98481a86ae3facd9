import { expect, test, vi } from "vitest";
import { newAgent, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { silence } from "../../support/http/replies.ts";
import { serve } from "../../support/http/serve.ts";
import { newCredential, newUser, newWorkspace, runCron } from "../../support/setup.ts";

vi.setConfig({ testTimeout: 60_000 });

const WORKER = { agent_name: "worker" };

test("the cron probes agents that have worked, and an idle one is probed when asked about", async () => {
  const team = await newWorkspace();
  await (await newAgent(team)).run("Go");
  const idle = await newAgent(team, undefined, { name: "idle" });

  await runCron();

  expect(await useTool(team, "get_fleet_health")).toMatchObject({
    summary: { total_agents: 2, healthy: 1, unknown: 1, critical: 0 },
    agents: [
      { name: "idle", network_reachable: null },
      { name: "worker", network_reachable: true, issues_count: 0 },
    ],
  });
  expect(await useTool(team, "get_agent_health", { agent_name: "idle" })).toMatchObject({
    aggregate_status: "healthy",
    uptime_percent_24h: 100,
  });
  expect(idle.model.prompts).toEqual([]);
});

test("a probe tells a refused key and a failing API from one that merely has no list of models", async () => {
  const team = await newWorkspace();
  const statuses = [404, 401, 503, 200];
  const api = await serve(() => new Response(null, { status: statuses.shift() }));
  const credential = await newCredential(team, { token: "model-key-123" });
  await newAgent(team, undefined, { runtime: { base_url: new URL("/v1/", api.url).href, credential } });
  const check = () => useTool(team, "trigger_health_check", WORKER);

  expect([await check(), await check(), await check(), await check()]).toMatchObject([
    { aggregate_status: "healthy", issues: [] },
    { aggregate_status: "unhealthy", issues: ["The model's API refuses its key (HTTP 401)."] },
    { aggregate_status: "unhealthy", issues: ["The model's API is failing (HTTP 503)."] },
    { aggregate_status: "healthy" },
  ]);
  expect(await useTool(team, "get_agent_health", WORKER)).toMatchObject({ uptime_percent_24h: 50 });
  expect(api.requests[0].url.pathname).toBe("/v1/models");
  expect(new Headers(api.requests[0].headers).get("authorization")).toBe("Bearer model-key-123");
});

test("recent failures count against an agent whose runtime answers", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team, ({ message }) =>
    message.startsWith("bad") ? new Response(null, { status: 400 }) : "Fine",
  );
  const after = async (...messages: string[]) => {
    for (const message of messages) await agent.run(message);
    return useTool(team, "get_agent_health", WORKER);
  };

  expect(await after("bad 1")).toMatchObject({ aggregate_status: "healthy" });
  expect(await after("bad 2")).toMatchObject({
    aggregate_status: "unhealthy",
    issues: ["2 of its last 2 executions failed."],
  });
  expect(await after("a", "b", "c")).toMatchObject({
    aggregate_status: "degraded",
    business: { recent_error_rate: 0.4 },
  });
});

test("a long queue degrades an agent", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team, silence, { max_parallel: 1 });
  const tasks = Array.from({ length: 41 }, (_, index) => ({ id: `t${index}`, message: "Go" }));
  const { fan_out_id } = await ok(team.post(`${agent.path}/fan-out`, { tasks, async_mode: true }));

  expect(await useTool(team, "get_agent_health", WORKER)).toMatchObject({
    aggregate_status: "degraded",
    business: { active_execution_count: 1, queued_execution_count: 40 },
  });
  await ok(team.post(`${agent.path}/fan-out/${fan_out_id}/cancel`));
});

test("a member sees only their own agents, and cannot trigger a check", async () => {
  const team = await newWorkspace();
  await newAgent(team);
  const member = await newUser(team);
  expect(await useTool(member, "get_fleet_health")).toMatchObject({
    summary: { total_agents: 0 },
    agents: [],
  });
  expect((await member.post("/api/monitoring/agents/worker/check")).status).toBe(403);
});
