import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { execOnLibsql } from "../../../core/storage/libsql.ts";
import { migrate } from "../../../core/storage/migrate.ts";
import type { Statement } from "../../../core/storage/port.ts";
import { plain } from "../../../core/storage/tables.ts";
import { MIGRATIONS } from "../../../schema/migrations/index.ts";
import { unique } from "../../support/setup.ts";

const exec = async (statements) =>
  env.LIBSQL_URL
    ? execOnLibsql({ url: env.LIBSQL_URL }, statements)
    : env.DATABASE.getByName("scratch").exec(statements);
const rowsOf = async (sql, ...params) => (await exec([{ sql, params }]))[0];
const steps = (...statements) => statements.join("--> statement-breakpoint");

test("isolates that race apply each migration once, in order", async () => {
  const table = unique("table");
  const migrations = [
    {
      name: `${table} 1`,
      sql: steps(`create table "${table}" (n integer)`, `insert into "${table}" values (1)`),
    },
    { name: `${table} 2`, sql: `insert into "${table}" select max(n) + 1 from "${table}"` },
  ];

  await Promise.all([1, 2, 3].map(() => migrate(exec, migrations)));

  expect(await rowsOf(`select n from "${table}"`)).toEqual([[1], [2]]);
});

test("a migration that fails leaves nothing behind, and can be applied once it is mended", async () => {
  const table = unique("table");
  const create = `create table "${table}" (n integer)`;

  await expect(
    migrate(exec, [{ name: table, sql: steps(create, "insert into nowhere values (1)") }]),
  ).rejects.toThrow("nowhere");
  await migrate(exec, [{ name: table, sql: create }]);

  expect(await rowsOf(`select n from "${table}"`)).toEqual([]);
});

test("tallies start out with the items and tasks that were there", async () => {
  const database = unique("older");
  const exec = async (statements: Statement[]) => env.DATABASE.getByName(database).exec(statements);
  await migrate(exec, MIGRATIONS.main.slice(0, 3));
  const inWorkspace = "from workspaces, json_each('[1, 2, 86400001]')";
  await exec([
    plain(`insert into operator_items (id, workspace_id, requester_id, requester_name, request_id, created_at, type, status, priority, title)
      select value, workspaces.id, 'me', 'Me', value, value, 'alert', 'pending', 'low', 'Hi' ${inWorkspace}`),
    plain(`insert into agents (id, workspace_id, name, instructions, grants, ceiling, created_at)
      select 'agent', id, 'agent', '', '[]', '[]', 0 from workspaces`),
    plain(`insert into executions (id, workspace_id, agent_id, status, trigger, lane, lane_width, depth, origin, timeout_seconds, created_at, message)
      select value, workspaces.id, 'agent', 'failed', 'a2a', '', 1, 0, '', 1, value, 'Hi' ${inWorkspace}`),
    plain("insert into a2a_tasks select id, workspace_id, 'me', 'ours', id from executions"),
  ]);

  await migrate(exec, MIGRATIONS.main);

  const byDay = [
    [-1, 3],
    [0, 2],
    [1, 1],
  ];
  expect(
    await exec([
      plain("select day, total from item_tallies order by day"),
      plain("select day, total from a2a_tallies where status = 'failed' order by context_id, day"),
    ]),
  ).toEqual([byDay, [...byDay, ...byDay]]);
});
