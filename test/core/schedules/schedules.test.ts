import { expect, test } from "vitest";
import { gate, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { actingAgent, makeDue, query } from "../../support/clock.ts";
import { newServer, newUser, newWorkspace, runCron } from "../../support/setup.ts";

const YEARLY = { name: "Digest", cron_expression: "0 0 29 2 *", message: "Write it" };
const refusal = (status: number) =>
  Response.json({ error: { message: "No" } }, { status, headers: { "retry-after-ms": "1" } });

async function scheduled(fields = {}, script?) {
  const team = await newWorkspace();
  const agent = await actingAgent(team, "worker", script);
  const { schedule } = await ok(team.post(`${agent.path}/schedules`, { ...YEARLY, ...fields }));
  const path = `${agent.path}/schedules/${schedule.id}`;
  const read = () => ok(team.get(path));
  /** Brings the next fire forward, and waits until the clock has dealt with it. */
  const fire = async (ago = 0) => {
    await makeDue("schedules", schedule.id, ago);
    await expect.poll(async () => Date.parse((await read()).next_run_at) <= Date.now()).toBe(false);
  };
  const alerts = async () => (await ok(team.get("/api/operator-queue?type=alert"))).items;
  return { team, agent, id: schedule.id, path, read, fire, alerts };
}

test("the eight tools take a schedule through its life", async () => {
  const team = await newWorkspace();
  const agent = await actingAgent(team, "worker");
  const tool = (name: string, input = {}) => useTool(team, name, { agent_name: "worker", ...input });

  const created = await tool("create_agent_schedule", {
    ...YEARLY,
    timezone: "Asia/Calcutta",
    description: "d",
  });
  expect(created).toMatchObject({ status: "created", schedule: { enabled: true, max_retries: 1 } });
  expect(created.schedule.next_run_at).toMatch(/-02-28T18:30:00.000Z$/);
  const one = { schedule_id: created.schedule.id };

  await tool("update_agent_schedule", { ...one, message: "Shorter", description: null });
  const changed = {
    ...created.schedule,
    message: "Shorter",
    description: null,
    updated_at: expect.any(String),
  };
  expect(await tool("get_agent_schedule", one)).toEqual(changed);
  expect(await tool("toggle_agent_schedule", { ...one, enabled: false })).toMatchObject({
    status: "disabled",
    next_run_at: null,
  });

  const { execution_id } = await tool("trigger_agent_schedule", one);
  await agent.ran({
    id: execution_id,
    triggered_by: "manual",
    response: "You said: Shorter",
    business_status: "skipped",
  });
  expect(await tool("get_schedule_executions", one)).toMatchObject({ execution_count: 1 });
  expect(await tool("delete_agent_schedule", one)).toMatchObject({ status: "deleted" });
  expect(await tool("list_agent_schedules")).toMatchObject({ schedule_count: 0 });
  expect(await tool("get_agent_schedule", one)).toMatchObject({ code: "not_found" });
});

test("bad settings are refused by name, and nothing is saved", async () => {
  const { team, agent, path, read } = await scheduled();
  const before = await read();
  for (const [field, value, status] of [
    ["cron_expression", "61 * * * *", 400],
    ["cron_expression", "* * * * * *", 400],
    ["cron_expression", "0 0 31 2 *", 400],
    ["cron_expression", "2040-01-01T00:00:00", 400],
    ["timezone", "Mars/Olympus", 400],
    ["timeout_seconds", 3601, 400],
    ["model", "--help", 422],
    ["deliver_to_workspace_email", "stranger@example.com", 400],
  ] as const) {
    for (const reply of [
      await team.post(`${agent.path}/schedules`, { ...YEARLY, [field]: value }),
      await team.put(path, { [field]: value }),
    ])
      expect([reply.status, Object.keys(reply.body.fields)], String(value)).toEqual([status, [field]]);
  }
  expect((await team.put(path, { timeout_seconds: 3601 })).body.code).toBe(
    "schedule_timeout_exceeds_agent_cap",
  );
  expect((await ok(team.get(`${agent.path}/schedules`))).schedules).toEqual([before]);
});

test("an agent schedules itself, and whoever merely uses it cannot", async () => {
  const { team, agent, path } = await scheduled();
  const other = await actingAgent(team, "other");
  const colleague = await newUser(team);
  await ok(team.put(`${other.path}/permissions`, { permitted_agents: ["worker"] }));
  await ok(team.post(`${agent.path}/share`, { email: colleague.email }));

  expect((await agent.self.post(`${agent.path}/schedules`, YEARLY)).status).toBe(201);
  for (const user of [other.self, colleague]) {
    expect((await user.get(path)).status).toBe(200);
    expect((await user.post(`${agent.path}/schedules`, YEARLY)).status).toBe(403);
    expect((await user.post(`${path}/trigger`)).status).toBe(403);
  }
});

test("the cron finds a fire whose alarm was lost, and it happens once", async () => {
  const { agent, id, read } = await scheduled();
  await query("update schedules set due_at = ? where id = ?", Date.now(), id);

  await Promise.all([runCron(), runCron()]);

  await agent.ran({ triggered_by: "schedule", status: "success", source_id: id });
  await runCron();
  expect(await read()).toMatchObject({
    last_run_at: expect.any(String),
    next_run_at: expect.stringContaining("-02-29"),
  });
  expect(agent.model.prompts).toHaveLength(1);
});

test("fires missed within the hour make one run, and older ones none", async () => {
  const minute = (new Date().getUTCMinutes() + 30) % 60;
  const hourly = await scheduled({ cron_expression: `${minute} * * * *` });
  await hourly.fire(5 * 3_600_000);
  await hourly.agent.ran({ status: "success" });

  const yearly = await scheduled();
  await yearly.fire(2 * 3_600_000);
  expect(await yearly.agent.runs()).toEqual([]);
});

test("with autonomy off nothing fires, and a new schedule says so", async () => {
  const { team, agent, fire, read } = await scheduled();
  await agent.autonomy(false);

  expect((await ok(team.post(`${agent.path}/schedules`, YEARLY))).warning).toContain("Autonomy is off");
  await fire();
  expect(await agent.runs()).toEqual([]);
  expect((await read()).enabled).toBe(true);

  await agent.autonomy(true);
  await fire();
  await agent.ran({ status: "success" });
});

test("a fire is skipped while the last run is under way", async () => {
  const reply = gate();
  const { agent, fire } = await scheduled({}, async () => {
    await reply.passed();
    return "Done";
  });
  await fire();
  await fire();
  reply.open();
  await agent.ran(
    { status: "success" },
    { status: "skipped", error: expect.stringContaining("previous run") },
  );
});

test("a run has only the schedule's tools and model", async () => {
  const { team, agent, path, fire } = await scheduled();
  const docs = await newServer(team);
  await ok(team.put(`${agent.path}/settings`, { grants: [docs.name] }));
  await ok(team.put(path, { model: "other-model", allowed_tools: [`${docs.name}__echo`] }));
  await ok(team.put(path, { name: "Renamed" }));
  await fire();
  await agent.ran({ status: "success" });
  expect(agent.model.prompts).toMatchObject([{ model: "other-model", tools: [`${docs.name}__echo`] }]);
});

test.for([
  [400, 45],
  [429, 90],
])("after a %i a run is retried %i seconds later, as often as allowed", async ([status, delay]) => {
  const { agent, fire } = await scheduled({ retry_delay_seconds: 45 }, () => refusal(status));
  await fire();
  const [first] = await agent.ran({ status: "pending_retry", attempt_number: 1 });
  expect(Date.parse(first.retry_at) - Date.parse(first.completed_at)).toBeGreaterThanOrEqual(delay * 1000);
  expect(Date.parse(first.retry_at) - Date.parse(first.completed_at)).toBeLessThan((delay + 30) * 1000);

  await makeDue("schedule_runs", first.id);

  const [, second] = await agent.ran(
    { status: "failed" },
    { status: "failed", attempt_number: 2, retry_of_execution_id: first.id },
  );
  await expect
    .poll(() => query("select followed, due_at from schedule_runs where id = ?", second.id))
    .toEqual([[1, null]]);
});

test("a schedule that is switched off is not retried", async () => {
  const { team, agent, path, fire } = await scheduled({}, () => refusal(400));
  await fire();
  const [first] = await agent.ran({ status: "pending_retry" });
  await ok(team.post(`${path}/toggle`, { enabled: false }));
  await makeDue("schedule_runs", first.id);
  await agent.ran({ status: "failed" });
});

test.for([
  ["**PASS** It is there.", "validated", 0],
  ['```json\n{"status": "pass"}\n```', "validated", 0],
  ["PARTIAL: half is missing", "failed_validation", 1],
  ["It did not pass", "failed_validation", 1],
] as const)("the verdict %j makes a run %s", async ([verdict, business_status, alertCount]) => {
  const settings = { validation_enabled: true, validation_prompt: "Look for figures" };
  const { agent, fire, alerts } = await scheduled(settings, ({ message }) =>
    message === "Write it" ? "The digest" : verdict,
  );
  await fire();

  const [run] = await agent.ran({ status: "success", business_status }, { triggered_by: "validation" });

  expect(agent.model.prompts[1].messages).toEqual([
    expect.stringMatching(/Look for figures.*Write it.*The digest/s),
  ]);
  const raised = { priority: "high", agent_name: "worker", execution_id: run.id, question: verdict };
  expect(await alerts()).toMatchObject(Array(alertCount).fill(raised));
});

test("a result is delivered once, for as long as the agent is shared with the address", async () => {
  const { team, agent, path, fire } = await scheduled();
  const [reader, bystander] = [await newUser(team), await newUser(team)];
  for (const { email } of [reader, bystander]) await ok(team.post(`${agent.path}/share`, { email }));
  await ok(team.put(path, { deliver_to_workspace_email: reader.email }));
  const delivered = async (to) => (await ok(to.get(`${agent.path}/schedule-deliveries`))).deliveries;

  await fire();
  await expect.poll(() => delivered(reader)).toMatchObject([{ text: "You said: Write it" }]);
  expect(await delivered(bystander)).toEqual([]);

  await ok(team.delete(`${agent.path}/share/${reader.email}`));
  await fire();
  await agent.ran({ status: "success" }, { status: "failed", error: expect.stringContaining(reader.email) });
  expect(await delivered(team)).toHaveLength(1);
});

test("a schedule stops when its maker loses access, until someone takes it on", async () => {
  const { team, agent, path, fire, read, alerts } = await scheduled();
  const maker = await newUser(team, { role: "admin" });
  await ok(maker.put(path, { message: "Mine" }));
  await ok(team.delete(`/api/users/${maker.id}`));

  await fire();
  expect((await read()).enabled).toBe(false);
  expect(await alerts()).toMatchObject([{ title: "The schedule 'Digest' was switched off" }]);

  await ok(team.post(`${path}/toggle`, { enabled: true }));
  await fire();
  await agent.ran({ status: "skipped" }, { status: "success" });
});
