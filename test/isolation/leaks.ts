import { STORES } from "../../core/backup/wire.ts";
import { identifier, plain, tablesOf } from "../../core/storage/tables.ts";
import { ok } from "../support/clients/rest.ts";
import { platform } from "./send.ts";

/** A secret as it is, in hex, and in base64 at each of the three offsets that it can have in a longer text. */
function formsOf(secret: string): string[] {
  const encoded = [0, 1, 2].map((skip) => {
    const rest = secret.slice(skip);
    return btoa(rest.slice(0, rest.length - (rest.length % 3)));
  });
  return [secret, encodeURIComponent(secret), Buffer.from(secret).toString("hex"), ...encoded];
}

const around = (text: string, at: number) => text.slice(Math.max(0, at - 60), at + 40);

/** Gives a function that quotes each place in a text where one of the secrets stands. */
export function secretFinder(secrets: string[]) {
  const anyForm = new RegExp(secrets.flatMap(formsOf).map(RegExp.escape).join("|"), "g");
  return (text: string): string[] => [...text.matchAll(anyForm)].map(({ index }) => around(text, index));
}

/** Gives a function that quotes the first marked word or id in a reply. What the request said may be said back. */
export function leakFinder(marks: string[], ids: string[]) {
  const known = new Set(ids);
  const marked = new RegExp(`(${marks.join("|")})([-.][a-z\\d]+)?`, "g");
  return (text: string, sent = ""): string | undefined => {
    const words = [
      ...(text.match(marked) ?? []),
      ...(text.match(/\w{16,}/g) ?? []).filter((word) => known.has(word)),
    ];
    const leak = words.find((word) => !sent.includes(word));
    return leak && around(text, text.indexOf(leak));
  };
}

/** Where each table of both stores ends now. What other test files have left before that is of no interest. */
export async function lastRows() {
  const storage = platform();
  const ofStore = async (store) => {
    const tables = await tablesOf(storage, store);
    const ends = await storage[store](
      tables.map(({ name }) => plain(`select max(rowid) from ${identifier(name)}`)),
    );
    return tables.map(({ name }, index) => ({ store, table: name, after: ends[index][0][0] ?? -1 }));
  };
  return (await Promise.all(STORES.map(ofStore))).flat();
}

/** The rows that a backup holds from there on, as `[table, text]`. */
export function backupOf(admin, starts) {
  const read = async (place): Promise<string> => {
    const { tables, next } = await ok(admin.post("/api/admin/backups/rows", place));
    return JSON.stringify(tables) + (next === null ? "" : await read({ ...place, after: next }));
  };
  return Promise.all(starts.map(async (start) => [start.table, await read(start)]));
}
