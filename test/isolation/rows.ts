import { identifier, plain, tablesOf } from "../../core/storage/tables.ts";
import { platform } from "./send.ts";

/** They move when anyone does anything. */
const RESTLESS = ["access_version", "directory_version", "last_used_at", "used_at"];

/** A workspace's rows in the main store, and all the rows of tables that belong to no workspace. */
export async function rowsOf(workspaceId: string) {
  const storage = platform();
  const tables = await tablesOf(storage, "main");
  const results = await storage.main(
    tables.map(({ name, columns }) => {
      const all = `select ${columns.map(identifier)} from ${identifier(name)}`;
      return columns.includes("workspace_id")
        ? plain(`${all} where workspace_id = ?`, workspaceId)
        : plain(all);
    }),
  );
  return tables.flatMap(({ name, columns }, index) =>
    results[index].map((values) => {
      const cells = columns.map((column, place) => [column, values[place]]);
      return { table: name, ...Object.fromEntries(cells.filter(([column]) => !RESTLESS.includes(column))) };
    }),
  );
}

/** Whether a row is one of these, or has or refers to one of these ids. */
export function among(rows, ids: string[]) {
  const known = new Set([...ids, ...rows.map((row) => JSON.stringify(row))]);
  return (row) => [JSON.stringify(row), ...Object.values(row)].some((text) => known.has(text));
}

export function changes(before, after) {
  const [was, is] = [before, after].map((rows) => new Set(rows.map((row) => JSON.stringify(row))));
  return { gone: [...was.difference(is)], added: [...is.difference(was)] };
}
