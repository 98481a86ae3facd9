import { type SQL, sql } from "drizzle-orm";
import type { Failure } from "../failure.ts";

/** A precondition that is checked inside a batch, and aborts it with `failure` unless it holds. */
export interface Guard {
  holds: SQL;
  failure: Failure;
}

/** Outside triggers SQLite cannot raise, but a malformed JSON path fails with an error that quotes the path. */
export function guardStatement({ holds }: Guard, index: number): SQL {
  return sql`select json_extract('{}', case when ${holds} then '$' else ${`guard_${index}_tripped`} end)`;
}

export function trippedGuard(error: unknown): number | undefined {
  const index = /guard_(\d+)_tripped/.exec(String(error))?.[1];
  return index === undefined ? undefined : Number(index);
}

export class GuardTripped extends Error {
  readonly index: number;

  constructor(index: number) {
    super(`Guard ${index} did not hold`);
    this.index = index;
  }
}
