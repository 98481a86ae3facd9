import { expect, test } from "vitest";
import { useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { actingAgent, makeDue, query } from "../../support/clock.ts";
import { newUser, newWorkspace, runCron } from "../../support/setup.ts";

async function start(script?) {
  const team = await newWorkspace();
  const agent = await actingAgent(team, "worker", script);
  const tool = (name: string, input = {}) => useTool(agent.self, name, input);
  const set = (message: string, more: object = { delay_seconds: 3600 }) =>
    tool("set_reminder", { message, ...more });
  return { team, agent, tool, set };
}

test("a reminder fires once, and setting it again meanwhile gives the same one", async () => {
  const { agent, tool, set } = await start();
  const [first, again] = await Promise.all([set("Look again"), set("Look again")]);
  expect(first).toMatchObject({ success: true, status: "pending", autonomy_hold: false, id: again.id });
  expect(first.id).toMatch(/^rem_/);

  await Promise.all([makeDue("reminders", first.id), runCron()]);

  const [run] = await agent.ran({ triggered_by: "reminder", response: "You said: Look again" });
  expect((await tool("list_reminders", { status: "fired" })).reminders).toMatchObject([
    { execution_id: run.id },
  ]);
  expect(await tool("cancel_reminder", { reminder_id: first.id })).toMatchObject({ code: "conflict" });
  expect((await set("Look again")).id).not.toBe(first.id);
});

test("reminders are listed soonest first, and cancelled by their own agent only", async () => {
  const { team, agent, tool, set } = await start();
  const other = await actingAgent(team, "other");
  const late = await set("late");
  await set("soon", { fire_at: new Date(Date.now() + 600_000).toISOString() });
  const page = await tool("list_reminders", { limit: 1 });
  expect(page.reminders).toMatchObject([{ message: "soon" }]);
  expect((await tool("list_reminders", { cursor: page.next_cursor })).reminders).toMatchObject([
    { message: "late" },
  ]);

  expect((await other.self.post(`${other.path}/reminders/${late.id}/cancel`)).status).toBe(404);
  expect((await other.self.post(`${agent.path}/reminders/${late.id}/cancel`)).status).toBe(403);
  for (const _ of ["once", "twice"])
    expect(await tool("cancel_reminder", { reminder_id: late.id })).toMatchObject({
      success: true,
      status: "cancelled",
    });
  expect((await tool("list_reminders")).reminders).toHaveLength(1);
});

test("a time that is missing, doubled or out of range is refused", async () => {
  const { set } = await start();
  const at = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();
  for (const time of [
    {},
    { delay_seconds: 600, fire_at: at(600) },
    { delay_seconds: 59 },
    { fire_at: at(30) },
    { fire_at: at(31 * 86_400) },
    { fire_at: "tomorrow" },
    { delay_seconds: 60, timeout_seconds: 3601 },
  ])
    expect(await set("x", time), JSON.stringify(time)).toMatchObject({ code: "invalid_input" });
});

test("the limits hold exactly: 25 pending, 30 a minute and 100 a day", async () => {
  const { team, agent } = await start();
  const setMany = async (count: number) => {
    const set = () =>
      team.post(`${agent.path}/reminders`, { message: crypto.randomUUID(), delay_seconds: 3600 });
    const refused = (await Promise.all(Array.from({ length: count }, set))).filter(
      ({ status }) => status !== 201,
    );
    return refused.map(({ status, body }) => `${status} ${body.error}`);
  };
  const settle = (age: number) =>
    query(
      "update reminders set status = 'cancelled', due_at = null, created_at = ? where agent_id = ?",
      Date.now() - age,
      agent.id,
    );

  expect(await setMany(26)).toEqual([expect.stringMatching(/^429 .*25 reminders pending/)]);
  await settle(0);
  expect(await setMany(6)).toEqual([expect.stringMatching(/^429 .*30 reminders set in a minute/)]);
  for (const count of [25, 25]) {
    await settle(120_000);
    expect(await setMany(count)).toEqual([]);
  }
  await settle(120_000);
  expect(await setMany(21)).toEqual([expect.stringMatching(/^429 .*100 reminders set in a day/)]);
});

test.for(["autonomy", "start"])("a reminder is held until %s lets it fire", async (release) => {
  const { team, agent } = await start();
  await (release === "autonomy" ? agent.autonomy(false) : ok(team.post(`${agent.path}/stop`)));
  const held = await ok(team.post(`${agent.path}/reminders`, { message: "Later", delay_seconds: 60 }));
  expect(held).toMatchObject({
    autonomy_hold: release === "autonomy",
    warning: expect.stringContaining("held"),
  });
  await makeDue("reminders", held.id, 86_400_000);
  await runCron();
  expect(await agent.runs()).toEqual([]);

  await (release === "autonomy" ? agent.autonomy(true) : ok(team.post(`${agent.path}/start`)));

  await agent.ran({ response: "You said: Later" });
});

test("a reminder that an agent set for a colleague ends with the colleague's access", async () => {
  const { team, agent, tool } = await start(({ results }) =>
    results.length > 0
      ? "Booked"
      : [{ call: "set_reminder", with: { message: "Later", delay_seconds: 600 } }],
  );
  const colleague = await newUser(team);
  await ok(team.post(`${agent.path}/share`, { email: colleague.email }));
  await ok(colleague.post(`${agent.path}/chat`, { message: "Remind me" }));
  await ok(team.delete(`${agent.path}/share/${colleague.email}`));

  await makeDue("reminders", (await tool("list_reminders")).reminders[0].id);

  await expect
    .poll(async () => (await tool("list_reminders", { status: "all" })).reminders)
    .toMatchObject([{ status: "failed", error: expect.stringContaining("no longer has access") }]);
  expect(await agent.runs()).toHaveLength(1);
});
