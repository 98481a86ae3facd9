import type { V4WorkerdStructuredLog } from "miniflare";
import type { LogRecord } from "../../core/log.ts";

export const LOG_FORMATS = ["text", "json"] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

/** workerd's own notices and the printed mail come as plain text. */
function recordOf({ timestamp, level, message }: V4WorkerdStructuredLog): LogRecord {
  if (message.startsWith('{"time":')) return JSON.parse(message);
  const known = level === "error" || level === "warn" ? level : "info";
  return { time: new Date(timestamp).toISOString(), level: known, event: "output", message };
}

function readable({ time, level, event, message, ...fields }: LogRecord): string {
  if (event === "output") return message;
  const facts = Object.entries(fields).map(([name, value]) => ` ${name}=${value}`);
  // A message can quote a server, whose escape sequences must not drive the terminal.
  return `${time.slice(11, 19)} ${level} ${message}${facts.join("")}`.replace(/[^\P{Cc}\n]/gu, " ");
}

export function printLog(format: LogFormat, entry: V4WorkerdStructuredLog): void {
  const record = recordOf(entry);
  console[record.level](format === "json" ? JSON.stringify(record) : readable(record));
}
