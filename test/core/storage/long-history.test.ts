// Totals come from tallies and pages are sifted. Here both are held against the rows themselves.
import { TaskState } from "@a2a-js/sdk";
import { expect, test, vi } from "vitest";
import { EXAMINED } from "../../../core/storage/sift.ts";
import { DAY } from "../../../schema/time.ts";
import { a2aClient, saying } from "../../support/a2a.ts";
import { newAgent, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { copyBack } from "../../support/history.ts";
import { query } from "../../support/people.ts";
import { newUser, newWorkspace } from "../../support/setup.ts";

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

test("a list that has looked far enough gives a cursor, which leads to the rest", async () => {
  const team = await newWorkspace();
  const member = await newUser(team);
  const notify = async (sender) =>
    (await ok(sender.post("/api/notifications", { notification_type: "info", title: "Hi" }))).notification_id;
  const [theirs, ours] = [await notify(member), await notify(team)];
  await copyBack("notifications", `id = '${ours}'`, { numbers: [1, EXAMINED] });
  // These lie on either side of where the first request stops.
  await copyBack("notifications", `id = '${theirs}'`, { numbers: [EXAMINED - 4, EXAMINED] });

  const first = await ok(member.get("/api/notifications"));
  const second = await ok(member.get(`/api/notifications?cursor=${first.next_cursor}`));

  const all = await query("select id from notifications where requester_id = ? order by id desc", member.id);
  expect(first.next_cursor).not.toBeNull();
  expect(idsOf([...first.notifications, ...second.notifications])).toEqual(all.flat());
  expect(second.next_cursor).toBeNull();
});
