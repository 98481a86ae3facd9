// The main store's rows gather in tables of their own, and take the place of the empty ones in one batch. So no
// caller or job ever meets half a restore, and one that fails can simply be run again.
import { and, eq, inArray, ne, sql } from "drizzle-orm";
import { OPERATOR_WORKSPACE, preferences, workspaces } from "../../schema/access.ts";
import { executions } from "../../schema/executions.ts";
import { MIGRATIONS } from "../../schema/migrations/index.ts";
import { rooms } from "../../schema/rooms.ts";
import { Failure } from "../failure.ts";
import { PUBLIC_URL } from "../instance/address.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import { statementsOf } from "../storage/migrate.ts";
import type { Statement } from "../storage/port.ts";
import {
  columnList,
  identifier,
  madeBy,
  namesLike,
  plain,
  type StoreName,
  tablesOf,
} from "../storage/tables.ts";
import { keyIdsOf } from "../vault/seal.ts";
import { type Manifest, STORES, type TableRows } from "./wire.ts";

const STAGED = "restoring_";
const IN_USE = `select 1 where (select count(*) from users) > 1
  ${["servers", "credentials", "keys", "agents", "projects"].map((table) => `or exists (select 1 from ${table})`).join(" ")}`;

const staged = (name: string): string => identifier(STAGED + name);

async function checkUnused(platform: Platform): Promise<void> {
  const [used = []] = await platform.main([plain(IN_USE)]);
  if (used.length === 0) return;
  throw new Failure(
    "conflict",
    "This Patchbay has data of its own, which a restore would destroy. Restore into a new deployment, database or data folder.",
  );
}

function checkReadable({ settings }: Platform, { key_id, stores }: Manifest): void {
  for (const store of STORES) {
    const unknown = stores[store].migrations.find((name, index) => MIGRATIONS[store][index]?.name !== name);
    if (unknown)
      throw new Failure(
        "conflict",
        `The backup is from a newer Patchbay: it has the migration "${unknown}". Upgrade this one first.`,
      );
  }
  if (!keyIdsOf(settings).includes(key_id))
    throw new Failure(
      "conflict",
      "The backup's credentials were stored under another PATCHBAY_SECRET. Set that one here, or add it to PATCHBAY_PREVIOUS_SECRETS.",
    );
}

const formatOf = (store: StoreName, { stores }: Manifest): Statement[] =>
  MIGRATIONS[store].slice(0, stores[store].migrations.length).flatMap(statementsOf);

const concernsTrigger = ({ sql }: Statement): boolean => /^(CREATE|DROP) TRIGGER /m.test(sql);

/** Empties a store, and gives it the format that the backup has, but for the triggers: its tallies are in the backup. */
async function rewind(platform: Platform, store: StoreName, backup: Manifest): Promise<Statement[]> {
  const { tables } = backup.stores[store];
  return [
    plain("pragma defer_foreign_keys = on"),
    ...madeBy(store, "VIEW").map((name) => plain(`drop view if exists ${identifier(name)}`)),
    ...(await tablesOf(platform, store)).reverse().map(({ name }) => plain(`drop table ${identifier(name)}`)),
    ...formatOf(store, backup).filter((statement) => !concernsTrigger(statement)),
    ...tables.map(({ name }) => plain(`delete from ${identifier(name)}`)),
  ];
}

/** Once the rows are in: the triggers, and the migrations that the backup lacks. */
const catchUp = (store: StoreName, backup: Manifest): Statement[] => [
  ...formatOf(store, backup).filter(concernsTrigger),
  ...MIGRATIONS[store].slice(backup.stores[store].migrations.length).flatMap(statementsOf),
];

export async function beginRestore(platform: Platform, backup: Manifest): Promise<void> {
  checkReadable(platform, backup);
  await checkUnused(platform);
  const leftOver = await namesLike(platform, "main", "table", STAGED);
  await platform.main([
    ...leftOver.map((name) => plain(`drop table ${identifier(name)}`)),
    ...backup.stores.main.tables.map((table) =>
      plain(`create table ${staged(table.name)} (${columnList(table)})`),
    ),
  ]);
  await platform.audit(await rewind(platform, "audit", backup));
}

async function checkBegun(platform: Platform): Promise<void> {
  if ((await namesLike(platform, "main", "table", STAGED)).length === 0)
    throw new Failure("conflict", "No restore is under way. Start it again.");
}

export async function writeRows(
  platform: Platform,
  store: StoreName,
  { table, rows }: TableRows,
): Promise<void> {
  await checkBegun(platform);
  if (!madeBy(store, "TABLE").includes(table))
    throw new Failure("not_found", `The ${store} store has no table "${table}".`);
  // The audit is too large to copy twice, and nothing depends on it. A call's later row replaces its `running` one.
  const into = store === "audit" ? identifier(table) : staged(table);
  await platform[store](
    rows.map((row) => plain(`insert or replace into ${into} values (${row.map(() => "?")})`, ...row)),
  );
}

/** What must not carry over as it was. */
async function adjustments(platform: Platform): Promise<Statement[]> {
  const database = everyWorkspace(platform);
  const isAddress = and(eq(preferences.workspaceId, OPERATOR_WORKSPACE), eq(preferences.name, PUBLIC_URL));
  const [address, before] = await Promise.all([
    database.select().from(preferences).where(isAddress),
    database.select().from(workspaces),
  ]);
  const lead = 1 + before.reduce((sum, one) => sum + one.accessVersion + one.directoryVersion, 0);
  return [
    // Isolates keep what they know for as long as the versions stand.
    database.update(workspaces).set({
      accessVersion: sql`${workspaces.accessVersion} + ${lead}`,
      directoryVersion: sql`${workspaces.directoryVersion} + ${lead}`,
    }),
    database.delete(preferences).where(isAddress),
    ...address.map((own) => database.insert(preferences).values(own)),
    database
      .update(executions)
      .set({
        status: "failed",
        completedAt: Date.now(),
        errorCode: "outcome_unknown",
        error:
          "It was unfinished when the backup was made, and may have run since. It was not started again.",
      })
      .where(inArray(executions.status, ["queued", "running"])),
    // The same goes for turns that were yet to be queued, and no alarm here would start them.
    database.update(rooms).set({ waiting: [] }).where(ne(rooms.waiting, [])),
  ].map((query) => query.toSQL() as Statement);
}

export async function finishRestore(platform: Platform, backup: Manifest): Promise<void> {
  checkReadable(platform, backup);
  await checkBegun(platform);
  await checkUnused(platform);
  const later = catchUp("audit", backup);
  if (later.length > 0) await platform.audit(later);
  await platform.main([
    ...(await rewind(platform, "main", backup)),
    ...backup.stores.main.tables.flatMap((table) => [
      plain(
        `insert into ${identifier(table.name)} (${columnList(table)}) select * from ${staged(table.name)} order by rowid`,
      ),
      plain(`drop table ${staged(table.name)}`),
    ]),
    ...catchUp("main", backup),
    ...(await adjustments(platform)),
  ]);
  await platform.outlastLeases();
}
