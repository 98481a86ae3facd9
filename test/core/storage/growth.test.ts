// Counts the rows that SQLite really reads for each request, at two lengths of history.

import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { EXAMINED } from "../../../core/storage/sift.ts";
import { Database } from "../../../durable-objects/database.ts";
import { DAY } from "../../../schema/time.ts";
import { until, useTool } from "../../support/agents.ts";
import { workIn } from "../../support/board.ts";
import { ok, restClient } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { agentKey } from "../../support/fleet.ts";
import { copyBack } from "../../support/history.ts";
import { query } from "../../support/people.ts";
import { newKey, newUser, unique } from "../../support/setup.ts";
import { everyRead, furnish } from "./furnished.ts";

const LENGTH = EXAMINED + 500;
/** A request that reads fewer rows than this is not reading the history. */
const FEW = LENGTH / 2;

/** The row of each history that is copied, and its ids. */
const HISTORIES: [table: string, where: string, ids?: string[]][] = [
  ["executions", "trigger = 'a2a'"],
  ["executions", "trigger = 'fan_out'", ["id", "source_id"]],
  ["executions", "trigger = 'board'"],
  ["keys", "revoked_at is not null"],
  ["operator_items", "status = 'pending' and type = 'question'"],
  ["a2a_tasks", "true"],
  ["operator_items", "status = 'cancelled'"],
  ["notifications", "true"],
  ["reports", "true"],
  ["loops", "true"],
  ["rooms", "true"],
  ["room_participants", "agent_id is null", ["room_id"]],
  ["reminders", "true"],
  ["agent_events", "true"],
  ["admin_events", "true"],
];

function countRows() {
  let rows = 0;
  const spy = vi.spyOn(Database.prototype, "exec").mockImplementation(function (this: Database, statements) {
    const { storage } = this.ctx;
    return storage.transactionSync(() =>
      statements.map(({ sql, params }) => {
        const cursor = storage.sql.exec(sql, ...params);
        const found = [...cursor.raw()];
        rows += cursor.rowsRead;
        return found;
      }),
    );
  });
  async function readBy(request: () => Promise<unknown>) {
    const before = rows;
    await request();
    return rows - before;
  }
  return { readBy, [Symbol.dispose]: () => spy.mockRestore() };
}

async function busyWorkspace() {
  const { team, member, agent, names } = await furnish();
  const owner = await newUser(team);
  await ok(team.put(`${agent.path}/owner`, { user_id: owner.id }));
  const self = await agentKey(team, agent.name);
  const named = { agent_name: agent.name };
  const { config } = await useTool(team, "set_agent_a2a_exposure", { ...named, enabled: true });
  const a2a = (method: string, params: object) =>
    ok(
      restClient(team.key, { "a2a-version": "1.0" }).post(config.url, {
        jsonrpc: "2.0",
        id: 1,
        method,
        params,
      }),
    ).then(({ error }) => expect(error).toBeUndefined());
  const message = () => ({
    messageId: unique("m"),
    contextId: "ours",
    role: "ROLE_USER",
    parts: [{ text: "Hi" }],
  });
  const ask = (asker = team) =>
    ok(asker.post("/api/operator-queue", { request_id: unique("ask"), title: "Go?", type: "question" }));
  await ask(member);
  await ok(team.post(`/api/mcp/keys/${(await newKey(team)).id}/revoke`));
  await ok(team.post("/api/rules", { name: "four-eyes", effect: "ask", tools: [names.server] }));
  await workIn(team, agent);
  const task = `/api/tasks/${names.task_id}`;
  await ok(team.post(`${task}/assign`, { agent: agent.name }));
  await ok(team.post(`${task}/move`, { stage: "Review" }));
  const { url } = await ok(team.get(`/api/servers/${names.server}`));
  await until(() => ok(team.get(task)), { runs: [{ status: "success" }] });
  const writes = {
    "a move": async () => {
      for (const stage of ["Done", "Review"]) await ok(team.post(`${task}/move`, { stage }));
    },
    "a held call": () => rpcClient(team).call(`${names.server}__echo`, { text: unique("Hi") }),
    "a plan that shadows": () =>
      ok(team.post("/api/configuration/apply?dry_run=true", `servers: [{ name: github, url: "${url}" }]`)),
    "a task": () => a2a("SendMessage", { message: message() }),
    "a fan-out": () =>
      ok(member.post(`${agent.path}/fan-out`, { tasks: [{ id: "a", message: unique("Hi") }] })),
    "an ask": async () => ok(team.post(`/api/operator-queue/${(await ask()).id}/cancel`)),
    "a notification": () => ok(team.post("/api/notifications", { notification_type: "info", title: "Hi" })),
    "a report": () => ok(self.post("/api/reports", { report_type: "daily", title: "Hi", payload: {} })),
    "an event": () => ok(self.post(`${agent.path}/events`, { event_type: "done" })),
    "a reminder": async () => {
      const { id } = await ok(
        team.post(`${agent.path}/reminders`, { message: unique("Hi"), delay_seconds: 9000 }),
      );
      await ok(team.post(`${agent.path}/reminders/${id}/cancel`));
    },
  };
  for (const write of Object.values(writes)) await write();
  const { loop_id } = await ok(team.post(`${agent.path}/loops`, { message: "Hi", max_runs: 1 }));
  await until(() => ok(team.get(`/api/loops/${loop_id}`)), { status: "completed" });

  const daysAgo = (days: number) => new Date(Date.now() - days * DAY).toISOString();
  const addresses = [
    // An export is asked for all of a history, and reads it a page at a time. Paging changes no plan.
    ...everyRead(names).filter((address) => !/^\/api\/admin\/.*\/export|[?&](limit|cursor)=/.test(address)),
    `/api/operator-queue?since=${daysAgo(80)}`,
    "/api/operator-queue?offset=1000000",
    "/api/reports?hours=0&search=nothing",
    "/api/reports?hours=720&search=nothing",
    `/api/reports?hours=0&agent_name=${agent.name}`,
    "/api/notifications?status=acknowledged",
    `${agent.path}/reminders?status=all`,
  ];
  const taskFilters = [
    {},
    { contextId: "ours" },
    { contextId: "other" },
    { status: "TASK_STATE_FAILED" },
    ...[1, 80].map((days) => ({ statusTimestampAfter: daysAgo(days) })),
  ];
  const requests: [string, () => Promise<unknown>][] = [
    ...Object.entries({ admin: team, member }).flatMap(([who, reader]) =>
      addresses.map((address) => [`${who} ${address}`, () => reader.get(address)]),
    ),
    ...[
      "executions",
      "executions?status=failed",
      "reports?hours=0&search=nothing",
      "notifications?status=acknowledged",
    ].map((list) => [`owner ${list}`, () => ok(owner.get(`/api/${list}`))]),
    ...taskFilters.map((filter) => [`ListTasks ${JSON.stringify(filter)}`, () => a2a("ListTasks", filter)]),
    ...Object.entries(writes),
  ];
  const [[workspaceId]] = await query("select workspace_id from users where id = ?", member.id);
  return { workspaceId, requests };
}

test.skipIf(env.LIBSQL_URL)(
  "no request reads more for a history twice as long",
  { timeout: 120_000 },
  async () => {
    const { workspaceId, requests } = await busyWorkspace();
    const lengthen = async (...numbers: [number, number]) => {
      for (const [table, where, ids] of HISTORIES)
        await copyBack(table, `workspace_id = '${workspaceId}' and ${where}`, { numbers, ids });
    };
    using counter = countRows();

    await lengthen(1, LENGTH);
    const counted = await Array.fromAsync(requests, async ([name, request]) => ({
      name,
      request,
      short: await counter.readBy(request),
    }));
    await lengthen(LENGTH + 1, 2 * LENGTH);
    const recounted = await Array.fromAsync(
      counted.filter(({ short }) => short > FEW),
      async ({ name, request, short }) => ({ name, short, long: await counter.readBy(request) }),
    );

    expect(recounted.length).toBeGreaterThan(0);
    expect(recounted.filter(({ short, long }) => long > short + FEW)).toEqual([]);
  },
);
