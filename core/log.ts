import { redact } from "./secrets.ts";

type Level = "info" | "warn" | "error";
type Fields = Record<string, string | number | boolean | null | undefined>;

/** One line of the log. */
export type LogRecord = Fields & { time: string; level: Level; event: string; message: string };

/** An error can quote an address, and a key in its query can go by any name. */
const QUERY = /(https?:\/\/[^\s?"]{1,2000})\?[^\s"]+/g;

function withoutSecrets(_name: string, value: unknown): unknown {
  return typeof value === "string" ? redact(value.replace(QUERY, "$1")) : value;
}

/** Writes one JSON object on one line. `event` is the stable name to alert on, and `message` is for people. */
export function log(level: Level, event: string, message: string, fields?: Fields): void {
  const record: LogRecord = { time: new Date().toISOString(), level, event, message, ...fields };
  console[level](JSON.stringify(record, withoutSecrets));
}
