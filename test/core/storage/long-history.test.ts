// Totals come from tallies and pages are sifted. Here both are held against the rows themselves.
import { env } from "cloudflare:workers";
import { TaskState } from "@a2a-js/sdk";
import { expect, test, vi } from "vitest";
import { EXAMINED } from "../../../core/storage/sift.ts";
import { plain } from "../../../core/storage/tables.ts";
import { Database } from "../../../durable-objects/database.ts";
import { DAY } from "../../../schema/time.ts";
import { a2aClient, saying } from "../../support/a2a.ts";
import { newAgent, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { agentKey } from "../../support/fleet.ts";
import { copyBack } from "../../support/history.ts";
import { query, signedInPerson } from "../../support/people.ts";
import { newUser, newWorkspace, unique } from "../../support/setup.ts";

vi.setConfig({ testTimeout: 60_000 });

const daysAgo = (days: number) => new Date(Date.now() - days * DAY).toISOString();
const idsOf = (rows: { id: string }[]) => rows.map(({ id }) => id);

test("the queue's total and pages are exact for any reader, filter, time and offset, as items change and go", async () => {
  const team = await newWorkspace();
  const member = await newUser(team);
  const ask = (asker, request_id: string, priority: string) =>
    ok(asker.post("/api/operator-queue", { request_id, title: "Go?", type: "question", priority }));
  const [theirs, ours] = [await ask(member, "a", "low"), await ask(team, "b", "high")];
  await copyBack("operator_items", `id = '${theirs.id}'`, { numbers: [1, 700] });
  await copyBack("operator_items", `id = '${ours.id}'`, { numbers: [300, 900] });
  const ofTeam = `workspace_id = (select workspace_id from users where id = '${member.id}')`;
  await ok(team.post(`/api/operator-queue/${ours.id}/cancel`));
  await query(`update operator_items set status = 'expired' where ${ofTeam} and rowid % 3 = 0`);
  await query(`delete from operator_items where ${ofTeam} and rowid % 7 = 0`);
  const since = daysAgo(9.5);

  for (const [reader, filter, where] of [
    [team, "", "true"],
    [team, "status=pending&priority=high", "status = 'pending' and priority = 'high'"],
    [team, `since=${since}`, `created_at >= ${Date.parse(since)}`],
    [member, "status=expired", `status = 'expired' and requester_id = '${member.id}'`],
  ]) {
    const all = (
      await query(`select id from operator_items where ${ofTeam} and ${where} order by created_at desc`)
    ).flat();
    for (const offset of [0, 1, 150, all.length - 2, all.length]) {
      const { total, items, has_more } = await ok(
        reader.get(`/api/operator-queue?limit=20&offset=${offset}&${filter}`),
      );
      expect([total, idsOf(items), has_more], `${filter} ${offset}`).toEqual([
        all.length,
        all.slice(offset, offset + 20),
        offset + 20 < all.length,
      ]);
    }
  }
});

test("A2A's totalSize and pages are exact by context, state and time, as executions change and go", async () => {
  const team = await newWorkspace();
  const { name } = await newAgent(team);
  const { config } = await useTool(team, "set_agent_a2a_exposure", { agent_name: name, enabled: true });
  const client = await a2aClient(team, config.card_url, "1.0");
  const first = await client.sendMessage(saying("One", { contextId: "ours" }));
  await client.sendMessage(saying("Two"));
  for (const table of ["executions", "a2a_tasks"])
    await copyBack(table, `id = '${first.id}'`, { numbers: [1, 700] });
  const ofAgent = `agent_id = (select agent_id from executions where id = '${first.id}')`;
  const copies = `${ofAgent} and id < '${first.id}'`;
  await query(
    `update executions set status = 'failed', completed_at = ${Date.now()} where ${copies} and rowid % 50 = 0`,
  );
  await query(`delete from executions where ${copies} and rowid % 7 = 0`);

  for (const [filter, where] of [
    [{}, "true"],
    [{ contextId: "ours" }, "message = 'One'"],
    [{ contextId: "ours", status: TaskState.TASK_STATE_FAILED }, "status = 'failed'"],
    ...[daysAgo(0.01), daysAgo(9.5)].map((time) => [
      { statusTimestampAfter: time },
      `completed_at >= ${Date.parse(time)}`,
    ]),
  ]) {
    const all = (
      await query(`select id from executions where ${ofAgent} and ${where} order by id desc`)
    ).flat();
    const { totalSize, tasks } = await client.listTasks({ status: 0, pageSize: 100, ...filter });
    expect([totalSize, idsOf(tasks)], where).toEqual([all.length, all.slice(0, 100)]);
  }
});

/** These ids and those of their copies, newest first. */
async function withCopies(table: string, ...ids: string[]) {
  const endings = ids.map((id) => `'${id.slice(-16)}'`);
  return (
    await query(`select id from ${table} where substr(id, -16) in (${endings}) order by id desc`)
  ).flat();
}

/** The ids on each page of a list, by its cursors. */
async function pagesOf(reader, address: string, list: string, id = "id") {
  const pages: string[][] = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await ok(reader.get(cursor ? `${address}&cursor=${cursor}` : address));
    pages.push(page[list].map((row) => row[id]));
    cursor = page.next_cursor;
  }
  return pages;
}

const notify = async (sender) =>
  (await ok(sender.post("/api/notifications", { notification_type: "info", title: "Hi" }))).notification_id;

/** Notifications that are pending, and a few that are not: the newest, and some round where a first request stops. */
async function fewAcknowledged() {
  const team = await newWorkspace();
  const [read, unread] = [await notify(team), await notify(team)];
  await ok(team.post(`/api/notifications/${read}/acknowledge`));
  await copyBack("notifications", `id = '${unread}'`, { numbers: [1, EXAMINED + 200] });
  await copyBack("notifications", `id = '${read}'`, { numbers: [EXAMINED - 40, EXAMINED] });
  return { team, unread, all: await withCopies("notifications", read) };
}

test("a list that has looked far enough gives a cursor, which leads to the rest", async () => {
  const { team, all } = await fewAcknowledged();

  const pages = await pagesOf(team, "/api/notifications?status=acknowledged", "notifications");

  expect([pages.length, pages.flat()]).toEqual([2, all]);
});

test.skipIf(env.LIBSQL_URL)("rows that arrive while a page is read cost the next page none", async () => {
  const { team, unread, all } = await fewAcknowledged();
  const { exec } = Database.prototype;
  const arrival = `insert into notifications (id, workspace_id, requester_id, requester_name, created_at, type, priority, title)
    select id || ?, workspace_id, requester_id, requester_name, created_at, type, priority, title from notifications where id = ?`;
  using _spy = vi.spyOn(Database.prototype, "exec").mockImplementation(function (this: Database, sent) {
    if (sent.some(({ sql }) => sql.includes('from "notifications"')))
      exec.call(this, [plain(arrival, unique("a"), unread), plain(arrival, unique("b"), unread)]);
    return exec.call(this, sent);
  });

  const pages = await pagesOf(team, "/api/notifications?status=acknowledged", "notifications");

  expect(pages.flat()).toEqual(all);
});

/** A member with one agent of their own, and the use of an admin's. */
async function memberWithAgents() {
  const team = await newWorkspace();
  const member = await newUser(team);
  const [shared, own] = [await newAgent(team), await newAgent(team, undefined, { name: "own" })];
  await ok(team.post(`${shared.path}/share`, { email: member.email }));
  await ok(team.put(`${own.path}/owner`, { user_id: member.id }));
  return { team, member, shared, own };
}

test("what a member may see is on their first page, however much of other people's is newer", async () => {
  const { team, member, shared, own } = await memberWithAgents();
  const [ofShared, ofOwn] = [await agentKey(team, shared.name), await agentKey(team, own.name)];
  const report = async (agent, fields = {}) =>
    (await ok(agent.post("/api/reports", { report_type: "daily", title: "Hi", payload: {}, ...fields })))
      .report_id;
  const run = async (asker, agent) =>
    (await ok(asker.post(`${agent.path}/chat`, { message: unique("Hi") }))).execution_id;
  const histories = {
    executions: [await run(team, shared), await run(member, shared), await run(team, own)],
    reports: [
      await report(ofShared),
      await report(ofShared, { audience_email: member.email }),
      await report(ofOwn),
    ],
    notifications: [await notify(ofShared), await notify(member), await notify(ofOwn)],
  };

  for (const [table, [others, ...theirs]] of Object.entries(histories)) {
    await copyBack(table, `id = '${others}'`, { numbers: [1, EXAMINED] });
    for (const id of theirs) await copyBack(table, `id = '${id}'`, { numbers: [EXAMINED + 1, EXAMINED + 3] });
    const all = await withCopies(table, ...theirs);

    const pages = await pagesOf(
      member,
      `/api/${table}?limit=5${table === "reports" ? "&hours=0" : ""}`,
      table,
    );

    expect(pages, table).toEqual([all.slice(0, 5), all.slice(5)]);
  }
  const oldest = (await withCopies("executions", histories.executions[2])).at(-1);
  await query("update executions set status = 'failed' where id = ?", oldest);
  for (const reader of [team, member])
    expect(await pagesOf(reader, "/api/executions?status=failed", "executions")).toEqual([[oldest]]);
});

test("a fan-out that lies across where a request stops is listed once and whole, and the console leads to it", async () => {
  const { team, person, browser } = await signedInPerson();
  const agent = await newAgent(team);
  await ok(team.post(`${agent.path}/share`, { email: person.email }));
  const fanOut = async (asker, ids: string[]) =>
    (await ok(asker.post(`${agent.path}/fan-out`, { tasks: ids.map((id) => ({ id, message: id })) })))
      .fan_out_id;
  const [theirs, ours] = [await fanOut(person, ["a", "b", "c"]), await fanOut(team, ["a"])];
  const copy = (where: string, ...numbers: [number, number]) =>
    copyBack("executions", where, { numbers, ids: ["id", "source_id"] });
  await copy(`source_id = '${ours}'`, 1, 2 * EXAMINED - 3);
  for (const task of ["a", "b", "c"])
    await copy(`source_id = '${theirs}' and task_id = '${task}'`, 2 * EXAMINED, 2 * EXAMINED + 1);
  await query("delete from executions where source_id = ?", theirs);

  expect(await pagesOf(person, "/api/fan-outs?limit=20", "fan_outs", "total")).toEqual([[], [3], [3]]);
  const first = (await browser.get("/executions/fan-outs")).text;
  expect(first).toContain("The next page looks further back");
  expect(first).not.toContain("No fan-outs yet");
});

test("an offset into reports counts once beside their cursors, and is refused past where a request looks", async () => {
  const team = await newWorkspace();
  const agent = await agentKey(team, (await newAgent(team)).name);
  const { report_id } = await ok(
    agent.post("/api/reports", { report_type: "daily", title: "Hi", payload: {} }),
  );
  const beyond = `/api/reports?hours=0&offset=${EXAMINED}`;
  expect(await pagesOf(team, beyond, "reports")).toEqual([[]]);
  await copyBack("reports", `id = '${report_id}'`, { numbers: [1, EXAMINED + 100] });
  const all = await withCopies("reports", report_id);

  const pages = await pagesOf(team, `/api/reports?hours=0&limit=40&offset=${EXAMINED - 50}`, "reports");

  expect(pages.flat()).toEqual(all.slice(EXAMINED - 50));
  expect((await team.get(beyond)).body.error).toContain("Follow next_cursor");
});
