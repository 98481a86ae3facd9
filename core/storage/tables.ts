// For the few jobs that treat every table alike, and so cannot go through Drizzle.
import { MIGRATIONS } from "../../schema/migrations/index.ts";
import type { Row, Statement, Storage, Value } from "./port.ts";

export type StoreName = keyof Storage;

export interface Table {
  name: string;
  columns: string[];
}

export const plain = (sql: string, ...params: Value[]): Statement => ({ sql, params });

export const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export const columnList = ({ columns }: Table, prefix = ""): string =>
  columns.map((column) => prefix + identifier(column)).join();

/** The tables or views that a store's migrations have made. Its database can hold others, the other store's among them. */
export function madeBy(store: StoreName, kind: "TABLE" | "VIEW"): string[] {
  const making = new RegExp(`CREATE ${kind} \`(?:__new_)?(\\w+)\``, "g");
  const names = MIGRATIONS[store].flatMap(({ sql }) =>
    Array.from(sql.matchAll(making), ([, name]) => `${name}`),
  );
  return [...new Set(names)];
}

/** A store's tables, each after those that it refers to, or `only` the one of that name. */
export async function tablesOf(storage: Storage, store: StoreName, only?: string): Promise<Table[]> {
  const names = madeBy(store, "TABLE").filter((name) => name === (only ?? name));
  const ofEach = (column: string, pragma: string): Statement =>
    plain(
      `select made.value, found.${column} from json_each(?) as made, ${pragma}(made.value) as found`,
      JSON.stringify(names),
    );
  const [columns = [], parents = []] = await storage[store]([
    ofEach("name", "pragma_table_info"),
    ofEach('"table"', "pragma_foreign_key_list"),
  ]);
  const of = (name: string, rows: Row[]): string[] =>
    rows.filter(([table]) => table === name).map(([, value]) => String(value));

  const seen = new Set<string>();
  const afterParents = (name: string): Table[] => {
    if (seen.has(name)) return [];
    seen.add(name);
    return [...of(name, parents).flatMap(afterParents), { name, columns: of(name, columns) }];
  };
  return names.flatMap(afterParents).filter((table) => table.columns.length > 0);
}

/** The names of the database's tables or triggers that start so. */
export async function namesLike(
  storage: Storage,
  store: StoreName,
  type: "table" | "trigger",
  prefix: string,
): Promise<string[]> {
  const [rows = []] = await storage[store]([
    plain("select name from sqlite_master where type = ? and instr(name, ?) = 1", type, prefix),
  ]);
  return rows.flat().map(String);
}
