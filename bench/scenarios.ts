export type Generation = "2025-11-25" | "2026-07-28";

export interface Scenario {
  about: string;
  method: "tools/call" | "tools/list";
  client: Generation;
  upstream: Generation;
  reply: "json" | "sse";
  /** Whether the upstream issues session ids, and demands them. */
  sessions: boolean;
  /** Whether the client declares elicitation, so that a session's object holds each call. */
  asks?: true;
  argumentBytes: number;
  resultBytes: number;
  servers: number;
  toolsPerServer: number;
  keys: number;
  /** How many of the keys take turns to call. */
  activeKeys: number;
  /** Whether calls bear an OAuth access token in place of a key. */
  oauth?: true;
  /** The delay added to each round trip to a libSQL server. Without one, storage is embedded. */
  libsqlDelayMs?: number;
}

const KB = 1024;
const MB = KB * KB;

export const SMALL: Scenario = {
  about: "A small call to a 2025 upstream that answers in JSON",
  method: "tools/call",
  client: "2025-11-25",
  upstream: "2025-11-25",
  reply: "json",
  sessions: false,
  argumentBytes: 0,
  resultBytes: 0,
  servers: 1,
  toolsPerServer: 10,
  keys: 1,
  activeKeys: 1,
};

const vary = (about: string, change: Partial<Scenario>): Scenario => ({ ...SMALL, ...change, about });

export const SCENARIOS: Record<string, Scenario> = {
  small: SMALL,
  sse: vary("The upstream answers in SSE", { reply: "sse" }),
  session: vary("The upstream holds sessions and answers in SSE", { sessions: true, reply: "sse" }),
  held: vary("The same, for a client that can be asked questions", {
    sessions: true,
    reply: "sse",
    asks: true,
  }),
  modern: vary("A 2026 client and a 2026 upstream", { client: "2026-07-28", upstream: "2026-07-28" }),
  "modern-client": vary("A 2026 client and a 2025 upstream", { client: "2026-07-28" }),
  "modern-upstream": vary("A 2025 client and a 2026 upstream", { upstream: "2026-07-28" }),
  "result-1kb": vary("Results of 1 KB", { resultBytes: KB }),
  "result-100kb": vary("Results of 100 KB", { resultBytes: 100 * KB }),
  "result-1mb": vary("Results of 1 MB", { resultBytes: MB }),
  "result-5mb": vary("Results of 5 MB", { resultBytes: 5 * MB }),
  "result-5mb-sse": vary("Results of 5 MB, in SSE", { resultBytes: 5 * MB, reply: "sse" }),
  "arguments-1kb": vary("Arguments of 1 KB", { argumentBytes: KB }),
  "arguments-1mb": vary("Arguments of 1 MB", { argumentBytes: MB }),
  "arguments-5mb": vary("Arguments of 5 MB", { argumentBytes: 5 * MB }),
  "tools-200": vary("200 tools registered", { toolsPerServer: 200 }),
  crowded: vary("5,000 tools and 1,000 keys registered", { servers: 25, toolsPerServer: 200, keys: 1000 }),
  "keys-1000": vary("1,000 keys that take turns", { keys: 1000, activeKeys: 1000 }),
  oauth: vary("An OAuth token in place of a key", { oauth: true }),
  "list-200": vary("tools/list of 200 tools", { method: "tools/list", toolsPerServer: 200 }),
  "list-5000": vary("tools/list of 5,000 tools", { method: "tools/list", servers: 25, toolsPerServer: 200 }),
  libsql: vary("Storage on a libSQL server", { libsqlDelayMs: 0 }),
  "libsql-50ms": vary("Storage on a libSQL server 50 ms away", { libsqlDelayMs: 50 }),
};

/** Text with the quotes and line breaks that real payloads make JSON escape. */
export const filler = (bytes: number): string =>
  "".padEnd(bytes, 'The "quick" brown fox jumps over the lazy dog, and then does it again.\n');
