import { expect, test } from "vitest";
import { useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { actingAgent, makeDue, query } from "../../support/clock.ts";
import { newUser, newWorkspace } from "../../support/setup.ts";

const DEPLOY = { request_id: "deploy-1", title: "Deploy?", type: "approval", proposal: { version: 7 } };
const inMinutes = (minutes: number) => new Date(Date.now() + minutes * 60_000).toISOString();

async function asked(fields = {}) {
  const team = await newWorkspace();
  const agent = await actingAgent(team, "worker");
  const item = await useTool(agent.self, "ask_operator", { ...DEPLOY, ...fields });
  const answer = (person, response = "approve") =>
    person.post(`/api/operator-queue/${item.id}/respond`, { response });
  return { team, agent, item, answer };
}

test("an agent asks from a run, a person answers, and the agent is woken once", async () => {
  const team = await newWorkspace();
  const agent = await actingAgent(team, "worker", ({ message, results }) =>
    message === "Ship it" && results.length === 0 ? [{ call: "ask_operator", with: DEPLOY }] : "Noted",
  );
  const { execution_id } = await ok(team.post(`${agent.path}/chat`, { message: "Ship it" }));
  const { items } = await useTool(team, "list_operator_queue", { status: "pending" });
  expect(items).toMatchObject([{ agent_name: "worker", execution_id, options: ["approve", "reject"] }]);

  const answer = { item_id: items[0].id, response: "approve", response_text: "After lunch" };
  const replies = await Promise.all([1, 2].map(() => useTool(team, "respond_to_operator_queue", answer)));

  expect(replies.map(({ status, code }) => status ?? code).sort()).toEqual(["conflict", "responded"]);
  await agent.ran({}, { triggered_by: "operator_response", status: "success" });
  expect(agent.model.prompts.at(-1).message).toMatch(/deploy-1.*"version": 7.*approve.*After lunch/s);
  expect(await useTool(agent.self, "get_my_ask", { request_id: "deploy-1" })).toMatchObject({
    status: "acknowledged",
    response: "approve",
  });
});

test("asking again returns the first ask, and each asker has ids of its own", async () => {
  const { team, agent, item } = await asked();
  const other = await actingAgent(team, "other");
  expect(await useTool(agent.self, "ask_operator", DEPLOY)).toMatchObject({ id: item.id, replayed: true });
  expect(await useTool(other.self, "get_my_ask", { request_id: "deploy-1" })).toMatchObject({
    code: "not_found",
  });
  expect((await useTool(other.self, "ask_operator", DEPLOY)).id).not.toBe(item.id);
});

test("only a person in charge answers, and an approval only with one of its options", async () => {
  const { team, agent, item, answer } = await asked();
  const [colleague, stranger] = [await newUser(team), await actingAgent(team, "stranger")];
  await ok(team.post(`${agent.path}/share`, { email: colleague.email }));

  expect((await answer(agent.self)).body.reason).toContain("person_required");
  expect((await answer(colleague)).status).toBe(404);
  expect((await answer(await newWorkspace())).status).toBe(404);
  expect((await answer(team, "Approve")).status).toBe(422);
  expect((await useTool(stranger.self, "list_operator_queue")).count).toBe(0);

  await ok(team.put(`${stranger.path}/permissions`, { permitted_agents: ["worker"] }));
  expect(await useTool(stranger.self, "get_operator_queue_item", { item_id: item.id })).toMatchObject({
    status: "pending",
  });

  const addressed = await useTool(agent.self, "ask_operator", {
    ...DEPLOY,
    request_id: "2",
    to: colleague.email,
  });
  expect(
    await useTool(colleague, "respond_to_operator_queue", { item_id: addressed.id, response: "reject" }),
  ).toMatchObject({
    responded_by_email: colleague.email,
  });
});

test("a person can ask too, but not answer themselves", async () => {
  const team = await newWorkspace();
  const member = await newUser(team);
  const { id: item_id, agent_name, requested_by } = await useTool(member, "ask_operator", DEPLOY);
  expect([agent_name, requested_by]).toEqual([null, member.email]);

  const answer = { item_id, response: "approve" };
  expect((await useTool(member, "respond_to_operator_queue", answer)).error).toBe("Access denied");
  await useTool(team, "respond_to_operator_queue", answer);
  expect((await useTool(member, "get_my_ask", { request_id: "deploy-1" })).status).toBe("responded");
});

test("an ask that expires is a refusal, and cannot be answered", async () => {
  const { agent, team, item, answer } = await asked({ expires_at: inMinutes(16) });
  const hasty = { ...DEPLOY, request_id: "hasty", expires_at: inMinutes(5) };
  expect((await useTool(agent.self, "ask_operator", hasty)).error).toContain("15 minutes");

  await query("update operator_items set expires_at = ? where id = ?", Date.now(), item.id);
  expect((await answer(team)).body.error).toContain("expired");
  await makeDue("operator_items", item.id);

  await agent.ran({ message: expect.stringContaining("counts as a refusal") });
  expect((await useTool(team, "list_operator_queue", { status: "expired" })).count).toBe(1);
});

test("an answer waits for an agent that is stopped", async () => {
  const { team, agent, answer } = await asked();
  await ok(team.post(`${agent.path}/stop`));
  await ok(answer(team));
  await ok(team.post(`${agent.path}/start`));
  await agent.ran({ triggered_by: "operator_response", status: "success" });
});

test("the queue is filtered before it is paged", async () => {
  const { team, agent } = await asked({ priority: "critical" });
  for (const request_id of ["a", "b"])
    await useTool(agent.self, "ask_operator", { request_id, title: request_id });
  const list = (filter: object) => useTool(team, "list_operator_queue", filter);

  expect(await list({ priority: "critical", limit: 1 })).toMatchObject({
    items: [{ title: "Deploy?" }],
    has_more: false,
  });
  expect(await list({ agent_name: "worker", limit: 2 })).toMatchObject({
    count: 2,
    total: 3,
    next_offset: 2,
  });
  expect(await list({ type: "question", offset: 1 })).toMatchObject({ items: [{ title: "a" }] });
  expect((await list({ since: inMinutes(1) })).total).toBe(0);
});

test("a notification comes from its key, and reaches those in charge", async () => {
  const { team, agent } = await asked();
  const notice = { notification_type: "completion", title: "Done", metadata: { rows: 3 } };
  expect((await useTool(agent.self, "send_notification", { ...notice, title: " " })).code).toBe(
    "invalid_input",
  );
  const { notification_id, agent_name } = await useTool(agent.self, "send_notification", notice);
  const unread = async (reader) => (await ok(reader.get("/api/notifications?status=pending"))).notifications;

  expect(agent_name).toBe("worker");
  expect(await unread(team)).toMatchObject([{ ...notice, sent_by: "worker", priority: "normal" }]);
  expect(await unread(await newUser(team))).toEqual([]);
  await ok(team.post(`/api/notifications/${notification_id}/acknowledge`));
  expect(await unread(team)).toEqual([]);
});

test("one sender cannot flood the inbox with notifications", async () => {
  const team = await newWorkspace();
  const member = await newUser(team);
  const send = (actor) => actor.post("/api/notifications", { notification_type: "info", title: "Hi" });
  await query(
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < 199)
    insert into notifications (id, workspace_id, requester_id, requester_name, created_at, type, priority, title)
    select 'notif_' || id || i, workspace_id, id, email, unixepoch() * 1000, 'info', 'low', 'Hi' from n, users where id = ?`,
    member.id,
  );

  const replies = await Promise.all([1, 2, 3, 4].map(() => send(member)));

  expect(replies.filter(({ status }) => status === 429)).toHaveLength(3);
  expect((await send(team)).status).toBe(201);
});
