import type { Part, ServerRequest, ServerStatus } from "../../../core/runners/wire/servers.ts";
import type { Handler } from "../ability.ts";

const KEPT_LINES = 1000;
const LINE_LENGTH = 2000;

/** A server of the config file. */
export interface Hosted {
  request: Handler<ServerRequest, Part, Part>;
  stop(): Promise<void>;
  state(): ServerStatus["state"];
}

export interface ServerLog {
  add(text: string): void;
  last(lines: number): ServerStatus["log"];
}

export function serverLog(): ServerLog {
  const kept: ServerStatus["log"] = [];
  return {
    add(text) {
      if (!text.trim()) return;
      kept.push({ at: new Date().toISOString(), text: text.slice(0, LINE_LENGTH).toWellFormed() });
      if (kept.length > KEPT_LINES) kept.shift();
    },
    last: (lines) => kept.slice(Math.max(0, kept.length - lines)),
  };
}
