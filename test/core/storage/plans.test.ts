// Asks SQLite how it would run the statements that Patchbay really sends. A plan does not say how far along an index a
// statement goes: growth.test.ts counts that.

import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test, vi } from "vitest";
import { madeBy, plain } from "../../../core/storage/tables.ts";
import { Database } from "../../../durable-objects/database.ts";
import { runJobs } from "../../../workers/cron.ts";
import { openPlatform } from "../../../workers/platform.ts";
import { until } from "../../support/agents.ts";
import { workIn } from "../../support/board.ts";
import { ok } from "../../support/clients/rest.ts";
import { metered, meteredActor, newMeter, ownStorage, startMetering } from "../../support/metering.ts";
import { query } from "../../support/people.ts";
import { everyRead, furnish } from "./furnished.ts";

const TABLES = [...madeBy("main", "TABLE"), ...madeBy("audit", "TABLE")];
/** These have a row for each workspace, or one in all. */
const SMALL = ["workspaces", "watermark"];
/** What people set up, and does not grow with use. One workspace's rows of these may be read whole. */
const SETTINGS =
  `a2a_endpoints agent_skills agent_tags agents boards claude_subscriptions connections credentials fetched_secrets groups limits listings
  native_accounts native_switches projects rules runners servers skill_sources skills stages system_members systems users webhooks`.split(
    /\s+/,
  );

/** The statements that read a whole table, or all that a workspace or an agent has in a table that grows. */
async function scansIn({ statements }: Pick<ReturnType<typeof newMeter>, "statements">) {
  const scans: string[] = [];
  for (const { sql, params, database } of statements.values()) {
    if (!/^\s*(select|insert|update|delete|with)\b/i.test(sql)) continue;
    const [plan, partial] = await env.DATABASE.getByName(database).exec([
      plain(`explain query plan ${sql}`, ...params),
      plain("select name from sqlite_master where type = 'index' and instr(sql, ' WHERE ')"),
    ]);
    const steps = plan.map((row) => String(row[3]));
    const [isPaged, sorts] = [/ limit \?$/.test(sql), steps.includes("USE TEMP B-TREE FOR ORDER BY")];
    const readsOnePage = / limit \?/.test(sql) && !sorts;
    for (const [at, step] of steps.entries()) {
      const [, how, table, index] = /^(SCAN|SEARCH) (\w+)(?:.* INDEX (\w+))?/.exec(step) ?? [];
      // A partial index holds only the rows that are still open, due or the like.
      if (!TABLES.includes(table) || SMALL.includes(table) || partial.flat().includes(index)) continue;
      const readsWorkspace = step.endsWith("(workspace_id=?)") && !readsOnePage;
      const sortsAgents = at === 0 && step.endsWith("(agent_id=?)") && isPaged && sorts;
      const readsHistory = (readsWorkspace || sortsAgents) && !SETTINGS.includes(table);
      if (how === "SCAN" || step.includes("AUTOMATIC") || readsHistory) scans.push(`${step}: ${sql}`);
    }
  }
  return scans;
}

// Both back ends are SQLite, with no statistics to plan by.
describe.skipIf(env.LIBSQL_URL)("no growing table is scanned", { timeout: 120_000 }, () => {
  test("by a read, with any one filter, as an admin or as a member", async () => {
    const { team, member, names } = await furnish();
    const meter = newMeter();
    startMetering(() => Promise.reject(new Error("A read needs no network")));

    for (const reader of [team, member].map((actor) => meteredActor(meter, actor)))
      for (const address of everyRead(names))
        expect((await reader.get(address)).status, address).not.toBe(500);

    expect(meter.statements.size).toBeGreaterThan(200);
    expect(await scansIn(meter)).toEqual([]);
  });

  test("by a write, or by the runs that a task, a room and a schedule start", async () => {
    const statements = new Map();
    const { exec } = Database.prototype;
    using _spy = vi.spyOn(Database.prototype, "exec").mockImplementation(function (this: Database, sent) {
      for (const statement of sent)
        statements.set(statement.sql, { ...statement, database: this.ctx.id.name });
      return exec.call(this, sent);
    });
    const { team, agent, names } = await furnish();
    const task = `/api/tasks/${names.task_id}`;

    await workIn(team, agent);
    await ok(team.post(`${task}/assign`, { agent: agent.name }));
    await ok(team.post(`${task}/move`, { stage: "Review" }));
    await ok(team.post(`/api/rooms/${names.room_id}/messages`, { content: `@${agent.name}` }));
    await ok(team.post(`${agent.path}/schedules/${names.schedule_id}/trigger`));
    await until(() => ok(team.get(`${agent.path}/executions`)), {
      executions: Array(4).fill({ status: "success" }),
    });
    for (const path of [task, `/api/rooms/${names.room_id}`, agent.path, `/api/users/${names.user_id}`])
      await ok(team.delete(path));

    expect(statements.size).toBeGreaterThan(100);
    expect(await scansIn({ statements: new Map(statements) })).toEqual([]);
  });

  test("by the cron", async () => {
    const [meter, storage] = [newMeter(), await ownStorage()];
    startMetering();

    await metered(meter, () => runJobs({ ...openPlatform(env, createExecutionContext()), ...storage }));

    expect(meter.statements.size).toBeGreaterThan(30);
    expect(await scansIn(meter)).toEqual([]);
  });

  test("by the deletion of a row that others refer to", async () => {
    // A workspace is never deleted.
    const unindexed = await query(
      `select made.value || '.' || reference."from"
      from json_each(?) as made, pragma_foreign_key_list(made.value) as reference
      where reference.seq = 0 and reference."table" != 'workspaces' and not exists (
        select 1 from pragma_index_list(made.value) as list, pragma_index_info(list.name) as part
        where part.seqno = 0 and part.name = reference."from"
      )`,
      JSON.stringify(madeBy("main", "TABLE")),
    );

    expect(unindexed.flat()).toEqual([]);
  });
});
