export interface ToolCall {
  /** The upstream session that the call came in, if the server keeps sessions. */
  sessionId?: string;
  /** Aborts when the call is cancelled. */
  signal: AbortSignal;
  meta?: Record<string, unknown>;
  /** Sends a notification, such as progress, on the call's own stream. */
  notify(method: string, params: Record<string, unknown>): Promise<void>;
  /** What the SDK hands a request handler: `extra` in 1.x, `ctx` in 2.x. */
  context: unknown;
  /** The 1.x SDK's `Server`. What is sent through it goes on the session's GET stream. */
  server?: unknown;
}

/** A tool as it is listed, plus what it does. `run` returns a result or just its text; by default it echoes. */
export interface FixtureTool {
  name: string;
  run?(args: Record<string, unknown>, call: ToolCall): string | object | Promise<string | object>;
  [field: string]: unknown;
}

export interface Offer {
  /** Read on every request, so a test may change it at any time. */
  tools: FixtureTool[];
  instructions?: string;
  /** Declared besides `tools`. */
  capabilities?: object;
  /** Called with each SDK `Server` that is made (1.x, or 2.x for `modern`), to add handlers of other methods. */
  extend?(server: unknown): void;
  /** Set by a `modern` server: the SDK's way to notify those who listen. */
  announce?: unknown;
}

export const sampleTools = (): FixtureTool[] => [
  {
    name: "echo",
    description: "Says the text back",
    inputSchema: { type: "object", properties: { text: { type: "string" } } },
    annotations: { readOnlyHint: true },
    run: ({ text }) => String(text),
  },
  {
    name: "add",
    description: "Adds two numbers",
    inputSchema: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } },
    run: ({ a, b }) => String(Number(a) + Number(b)),
  },
  {
    name: "fail",
    description: "Always reports an error",
    run: () => ({ isError: true, content: [{ type: "text", text: "It went wrong" }] }),
  },
];

export const serverInfo = { name: "fixture", version: "1.0.0" };

export const serverOptions = ({ instructions, capabilities }: Offer) => ({
  instructions,
  capabilities: { tools: { listChanged: true }, ...capabilities },
});

export const listTools = ({ tools }: Offer) => ({
  tools: tools.map(({ run: _run, ...tool }) => ({ inputSchema: { type: "object" as const }, ...tool })),
});

export async function runTool(
  { tools }: Offer,
  { name, arguments: args = {} }: { name: string; arguments?: Record<string, unknown> },
  call: ToolCall,
) {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) throw Object.assign(new Error(`Unknown tool: ${name}`), { code: -32602 });
  const result = tool.run ? await tool.run(args, call) : `${name} ${JSON.stringify(args)}`;
  return (typeof result === "string" ? { content: [{ type: "text", text: result }] } : result) as never;
}
