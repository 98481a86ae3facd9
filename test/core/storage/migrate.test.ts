import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { execOnLibsql } from "../../../core/storage/libsql.ts";
import { migrate } from "../../../core/storage/migrate.ts";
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
