// An MCP server on standard input and output, which many callers can share.
import { Refusal } from "./ability.ts";
import { readLines, TOO_LONG_A_LINE } from "./lines.ts";
import type { Exit, Tree } from "./processes.ts";

/** The members of a JSON-RPC message that are looked at. All others pass through. */
export interface Message {
  id?: unknown;
  method?: string;
  params?: { _meta?: { progressToken?: unknown }; [member: string]: unknown };
  result?: Record<string, unknown>;
  error?: { code: number; message: string };
}

interface Asking {
  signal?: AbortSignal;
  /** Gets the request's progress, and news of changed lists. */
  hear?(notification: Message): void;
}

export interface McpProcess {
  /** The result of its handshake. */
  greeting: Promise<Record<string, unknown>>;
  /** Sends a request and gives the response, with the request's own id. */
  request(message: Message, asking?: Asking): Promise<Message>;
}

export const METHOD_NOT_FOUND = { code: -32601, message: "Method not found" };

// No roots above all: a file server would take them in place of the folders that the config file gave it.
const INTRODUCTION = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "patchbay-runner", version: "1" },
};

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** Parses a message so that its numbers are written back as they came. */
export function parseMessage(text: string): Message {
  return JSON.parse(text, (_key, value, context?: { source: string }) =>
    typeof value === "number" && context && String(value) !== context.source
      ? rawJSON(context.source)
      : value,
  );
}

export const howItEnded = ({ code, signal }: Exit): string =>
  signal ? `was ended by ${signal}` : `exited with code ${code}`;

/** Speaks MCP to a process that has just started. Whatever else it writes goes to `log`. */
export function speakMcp({ child, exited, end }: Tree, log: (line: string) => void): McpProcess {
  const pending = new Map<
    unknown,
    Asking & { token: unknown; resolve(reply: Message): void; reject(refusal: Refusal): void }
  >();
  const write = (message: Message) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let lastId = 0;
  let ending: Refusal | undefined;

  function receive(message: Message): void {
    const { id, method, params } = message;
    if (method === undefined) {
      pending.get(id)?.resolve(message);
    } else if (id !== undefined) {
      write(method === "ping" ? { id, result: {} } : { id, error: METHOD_NOT_FOUND });
    } else if (method === "notifications/progress") {
      const call = pending.get(params?.progressToken);
      call?.hear?.({ ...message, params: { ...params, progressToken: call.token } });
    } else if (method === "notifications/message") {
      log(`${params?.level}: ${JSON.stringify(params?.data)}`);
    } else if (method.endsWith("/list_changed")) {
      pending.values().next().value?.hear?.(message);
    }
  }

  function receiveLine(line: string): void {
    try {
      receive(parseMessage(line));
    } catch {
      log(line);
    }
  }

  function failAll(refusal: Refusal): void {
    ending ??= refusal;
    for (const { reject } of pending.values()) reject(ending);
  }

  /** Whose answer the line was cannot be told. */
  function giveUp(): void {
    log(`The process ${TOO_LONG_A_LINE}.`);
    failAll(new Refusal("outcome_unknown", `The server's process ${TOO_LONG_A_LINE}, and was ended.`));
    void end();
  }

  readLines(child.stdout, receiveLine, giveUp);
  readLines(child.stderr, log, giveUp);
  void exited.then((how) =>
    failAll(new Refusal("outcome_unknown", `The server's process ${howItEnded(how)} before it answered.`)),
  );

  /** Callers choose ids and progress tokens without regard to each other, so the process sees only ours. */
  async function request(message: Message, { signal, hear }: Asking = {}): Promise<Message> {
    signal?.throwIfAborted();
    const id = ++lastId;
    const { params } = message;
    const token = params?._meta?.progressToken;
    const { promise, resolve, reject } = Promise.withResolvers<Message>();
    const cancel = (): void => {
      write({ method: "notifications/cancelled", params: { requestId: id } });
      reject(signal?.reason);
    };
    pending.set(id, { token, hear, resolve, reject });
    signal?.addEventListener("abort", cancel);
    try {
      if (ending) reject(ending);
      const tracked =
        token === undefined ? params : { ...params, _meta: { ...params?._meta, progressToken: id } };
      write({ ...message, id, params: tracked });
      return { ...(await promise), id: message.id };
    } finally {
      pending.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  const greeting = request({ method: "initialize", params: INTRODUCTION }).then(({ result, error }) => {
    if (!result) throw new Refusal("runner_failed", `The server refused the handshake: ${error?.message}`);
    write({ method: "notifications/initialized" });
    return result;
  });
  return { greeting, request };
}
