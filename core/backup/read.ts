// A backup is read in short pages while Patchbay keeps working. Triggers note each row that changes meanwhile, and
// those are read again at the end, so the backup is the store as it stood at its last page.

import { MIGRATIONS } from "../../schema/migrations/index.ts";
import { HOUR } from "../../schema/time.ts";
import { Failure } from "../failure.ts";
import { idPrefixAt, newId } from "../ids.ts";
import type { Platform } from "../platform.ts";
import {
  columnList,
  identifier,
  namesLike,
  plain,
  type StoreName,
  type Table,
  tablesOf,
} from "../storage/tables.ts";
import { keyIdsOf } from "../vault/seal.ts";
import { type Manifest, type Page, STORES } from "./wire.ts";

const PAGE_ROWS = 1000;
const PAGE_BYTES = 1_000_000;
const ABANDONED_AFTER_MS = 6 * HOUR;
const CHANGES = { insert: ["new"], update: ["old", "new"], delete: ["old"] };

const logOf = (store: StoreName, id: string): string => `backup_${store}_${id}`;

const sizeOf = ({ columns }: Table, row: string): string =>
  `length(concat(${columns.map((column) => `${row}.${identifier(column)}`).join()}))`;

/** A large row moves the position on by more, so that a range of positions is never too large a page. */
function triggersOn(table: Table, log: string): string[] {
  return Object.entries(CHANGES).map(([change, rows]) => {
    const notes = rows.map(
      (row) => `insert into ${log} values (
        (select coalesce(max(position), 0) from ${log}) + 1 + ${sizeOf(table, row)} / ${PAGE_BYTES / PAGE_ROWS},
        '${table.name}', ${row}.rowid);`,
    );
    return `create trigger ${log}_${table.name}_${change} after ${change} on ${identifier(table.name)} begin ${notes.join("")} end`;
  });
}

/** Takes down the triggers and the logs of the backups that `ends` picks by their id. */
export async function endBackups(platform: Platform, ends: (id: string) => boolean): Promise<void> {
  for (const store of STORES) {
    const prefix = logOf(store, "");
    const logs = (await namesLike(platform, store, "table", prefix)).filter((log) =>
      ends(log.slice(prefix.length)),
    );
    for (const log of logs) {
      const triggers = await namesLike(platform, store, "trigger", log);
      await platform[store]([
        ...triggers.map((name) => plain(`drop trigger if exists ${identifier(name)}`)),
        plain(`drop table if exists ${identifier(log)}`),
      ]);
    }
  }
}

/** The cron's job. */
export function endAbandonedBackups(platform: Platform): Promise<void> {
  return endBackups(platform, (id) => id < idPrefixAt(Date.now() - ABANDONED_AFTER_MS));
}

export async function beginBackup(platform: Platform): Promise<Manifest> {
  await endBackups(platform, () => true);
  const id = newId();
  const watch = async (store: StoreName) => {
    const [tables, log] = [await tablesOf(platform, store), logOf(store, id)];
    await platform[store]([
      plain(`create table ${log} (position integer primary key, name text, row integer)`),
      ...tables.flatMap((table) => triggersOn(table, log)).map((sql) => plain(sql)),
    ]);
    return { migrations: MIGRATIONS[store].map(({ name }) => name), tables };
  };
  const [key_id] = keyIdsOf(platform.settings);
  return { id, key_id, stores: { main: await watch("main"), audit: await watch("audit") } };
}

export async function readTable(
  platform: Platform,
  store: StoreName,
  name: string,
  after: number,
): Promise<Page> {
  const [table] = await tablesOf(platform, store, name);
  if (!table) throw new Failure("not_found", `The ${store} store has no table "${name}".`);
  const from = identifier(name);
  const [[highest] = [], rows = []] = await platform[store]([
    plain(`select max(rowid) from ${from}`),
    plain(
      `with recursive page (row, count, bytes) as (
        select ?, 0, 0
        union all
        select next.rowid, page.count + 1, page.bytes + ${sizeOf(table, "next")} from page, ${from} as next
        where next.rowid = (select min(rowid) from ${from} where rowid > page.row)
          and page.count < ${PAGE_ROWS} and page.bytes < ${PAGE_BYTES}
      )
      select rowid, ${columnList(table)} from ${from} where rowid in (select row from page where count > 0) order by rowid`,
      after,
    ),
  ]);
  const [last] = rows.at(-1) ?? [];
  return { tables: [{ table: name, rows }], next: Number(last) < Number(highest?.[0]) ? Number(last) : null };
}

/** The rows that have changed since the backup began. The page without a `next` completes the store. */
export async function readChanges(
  platform: Platform,
  store: StoreName,
  id: string,
  after: number,
): Promise<Page> {
  const log = logOf(store, id);
  if (!(await namesLike(platform, store, "table", log)).includes(log))
    throw new Failure(
      "conflict",
      "This backup was ended by a newer one, or took over six hours. Start it again.",
    );
  const tables = await tablesOf(platform, store);
  const upTo = after + PAGE_ROWS;
  const [more = [], ...changed] = await platform[store]([
    plain(`select 1 from ${log} where position > ? limit 1`, upTo),
    ...tables.map((table) =>
      plain(
        `select noted.row, now.rowid, ${columnList(table, "now.")}
        from (select distinct row from ${log} where name = ? and position > ? and position <= ?) as noted
        left join ${identifier(table.name)} as now on now.rowid = noted.row`,
        ...[table.name, after, upTo],
      ),
    ),
  ]);
  return {
    tables: tables.map(({ name }, index) => ({
      table: name,
      rows: (changed[index] ?? []).map(([row = null, ...now]) => (now[0] === null ? [row] : now)),
    })),
    next: more.length > 0 ? upTo : null,
  };
}
