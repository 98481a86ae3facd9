import type { Call, Place } from "./messages.ts";

/** The execution that a sandbox or a browser belongs to. */
export interface Workplace {
  execution: string;
  folder: Place;
  /** When the runner is to clear it away, should it not be told that the execution has ended. */
  expires_in_ms: number;
}

export interface ProcessView {
  process_id: number;
  command: string;
  running: boolean;
  exit_code: number | null;
  signal: string | null;
}

export interface ProcessOutput extends ProcessView {
  /** Both outputs as they came, from the offset that was asked for. */
  output: string;
  /** How many characters after that offset are left out, before `output`. */
  omitted: number;
  next_offset: number;
}

/** Waiting ends when the process does, when `until` has been written, or when the time is up. */
export interface Waiting {
  wait_ms: number;
  until?: string | undefined;
}

export interface BrowserResult {
  text: string;
  failed: boolean;
  /** The screenshot or recording that the call made. */
  capture?: { media_type: string; base64: string };
}

type At<Input = unknown> = Input & { workplace: Workplace };

export type WorkplaceCalls = {
  /** With no command, it runs the start-up script. */
  "sandbox.start": Call<At<Waiting & { command?: string; stop_after_wait?: true }>, ProcessOutput>;
  "sandbox.read": Call<At<Waiting & { process_id: number; offset: number }>, ProcessOutput>;
  "sandbox.stop": Call<At<{ process_id: number }>, ProcessView>;
  "sandbox.list": Call<At, ProcessView[]>;
  "sandbox.end": Call<{ execution: string }, null>;
  /** `tool` is one of Playwright MCP's. */
  "browser.use": Call<At<{ tool: string; arguments: Record<string, unknown> }>, BrowserResult>;
  "browser.end": Call<{ execution: string }, null>;
};
