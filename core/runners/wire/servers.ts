import type { Call } from "./messages.ts";

export type ServerOffer = {
  name: string;
  kind: "command" | "url";
  description?: string;
  /** The variables in which a command accepts a credential. */
  credential_env?: string[];
};

/** One request of MCP's Streamable HTTP. It names a server of the config file, and never an address. */
export interface ServerRequest {
  server: string;
  method: string;
  headers: Record<string, string>;
  /** JSON as text, so that long numbers keep their digits. */
  body?: string;
  /** What the server's credential adds, if it has one. Its headers are among those above too. */
  credential: { headers: Record<string, string>; query: string };
}

/** A stretch of the response. The first has the head, and a response that comes whole is one part. */
export interface Part {
  head?: { status: number; headers: Record<string, string> };
  text: string;
}

export interface ServerStatus {
  /** Null for a URL, which has no process. */
  state: "stopped" | "starting" | "running" | "failed" | null;
  /** Its latest lines, oldest first, with the credential masked. */
  log: { at: string; text: string }[];
}

export type ServerCalls = {
  "servers.request": Call<ServerRequest, Part, Part>;
  /** Ends the process. The next request starts another. */
  "servers.stop": Call<{ server: string }, null>;
  "servers.status": Call<{ server: string; lines: number }, ServerStatus>;
};
