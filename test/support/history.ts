// Months of history in a moment: copies of a real row, further and further back.
import { onTestFinished } from "vitest";
import { DAY, MINUTE } from "../../schema/time.ts";
import { query } from "./people.ts";

const TIMES = ["at", "created_at", "started_at", "completed_at", "changed_at", "fire_at"];
/** What has to differ from copy to copy, beside ids. */
const UNIQUE = ["request_id", "message_id", "digest"];

interface Copying {
  /** The numbers of the first and the last copy. Number `n` is eight days and `5 * n` minutes older than the row. */
  numbers: [number, number];
  /** The columns whose id is made that of the same copy of what it names. */
  ids?: string[];
}

/** Copies the first row of a table that meets a condition. The copies are deleted when the test ends. */
export async function copyBack(table: string, where: string, { numbers, ids = ["id"] }: Copying) {
  const names = (await query("select name from pragma_table_info(?)", table)).flat().map(String);
  const copied = names.map((name) => {
    if (ids.includes(name))
      return `substr(${name}, 1, length(${name}) - 25) || printf('%09d', 1000000 - n) || substr(${name}, -16)`;
    if (TIMES.includes(name)) return `${name} - ${8 * DAY} - n * ${5 * MINUTE}`;
    return UNIQUE.includes(name) ? `${name} || n` : `"${name}"`;
  });
  const [[before]] = await query(`select max(rowid) from ${table}`);
  await query(
    `with recursive numbers (n) as (select ${numbers[0]} union all select n + 1 from numbers where n < ${numbers[1]})
    insert into ${table} (${names.map((name) => `"${name}"`)})
    select ${copied} from (select * from ${table} where ${where} order by rowid limit 1), numbers`,
  );
  const last = Number(before) + numbers[1] - numbers[0] + 1;
  if ((await query(`select 1 from ${table} where rowid = ${last}`)).length === 0)
    throw new Error(`No row of ${table} has ${where}`);
  onTestFinished(async () => {
    await query(`delete from ${table} where rowid > ${before} and rowid <= ${last}`);
  });
}
