import { DatabaseSync } from "node:sqlite";
import { Failure } from "./failure.ts";

const SQLITE_BUSY = 5;

/**
 * Takes a lock between processes, waiting up to `waitMs` for its holder. It is SQLite's file lock, which the
 * system releases when a process dies, so a crash leaves nothing stale behind.
 */
export function lock(path: string, waitMs: number, whenHeld: string): Disposable {
  try {
    const file = new DatabaseSync(path, { timeout: waitMs });
    file.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return file;
  } catch (error) {
    const { errcode, message } = error as Error & { errcode?: number };
    throw new Failure(errcode === SQLITE_BUSY ? whenHeld : `Cannot lock ${path}: ${message}.`);
  }
}
