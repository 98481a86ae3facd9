// Reads what Claude Code prints with `--output-format stream-json`: one event a line.
import { z } from "zod";
import type { Spending } from "../../../core/runners/wire/agents.ts";
import type { Reporter } from "./job.ts";

const count = z.number().catch(0);

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.unknown().optional(),
  get content() {
    return z.union([z.string(), z.array(block)]).optional();
  },
});

const usage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const modelTotals = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  costUSD: count,
  contextWindow: count,
});

const result = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean(),
  session_id: z.string(),
  result: z.string().optional(),
  errors: z.array(z.string()).optional(),
  // Its other totals include the earlier turns of a resumed session.
  model_usage_since_last_result: z.record(z.string(), modelTotals).default({}),
});

const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("system"),
    mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })),
  }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({ id: z.string(), model: z.string(), content: z.array(block), usage }),
  }),
  z.object({ type: z.literal("user"), message: z.object({ content: z.array(block) }) }),
  result,
]);

export type Result = z.output<typeof result>;
type Message = Extract<z.output<typeof event>, { type: "assistant" }>["message"];

const sum = <Item>(items: Item[], of: (item: Item) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

const inputOf = ({ usage }: Message): number =>
  usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;

function textOf({ content = "" }: z.output<typeof block>): string {
  if (typeof content === "string") return content;
  return content.map(({ type, text }) => text ?? `[${type}]`).join("\n");
}

function soFar(messages: Message[], latest: Message): Spending {
  return {
    model: latest.model,
    input: sum(messages, inputOf),
    output: sum(messages, ({ usage }) => usage.output_tokens),
    cache_read: sum(messages, ({ usage }) => usage.cache_read_input_tokens),
    cache_write: sum(messages, ({ usage }) => usage.cache_creation_input_tokens),
    context_used: inputOf(latest) + latest.usage.output_tokens,
    context_max: null,
    cost: null,
  };
}

/** Messages are printed before their output is counted, and Claude Code makes requests that it does not print. */
function inTheEnd(spending: Spending, results: Result[]): Spending {
  const byModel = results.flatMap((one) => Object.entries(one.model_usage_since_last_result));
  const totals = byModel.map(([, totals]) => totals);
  if (totals.length === 0) return spending;
  return {
    ...spending,
    input: sum(totals, (one) => one.inputTokens + one.cacheReadInputTokens + one.cacheCreationInputTokens),
    output: sum(totals, ({ outputTokens }) => outputTokens),
    context_max: byModel.find(([model]) => model.startsWith(spending.model))?.[1].contextWindow ?? null,
    cost: sum(totals, ({ costUSD }) => costUSD),
  };
}

export function readTranscript({ log, spend }: Reporter): {
  read(line: string): void;
  result(): Result | undefined;
} {
  // A message comes once for each of its blocks.
  const messages = new Map<string, Message>();
  const results: Result[] = [];
  let spending: Spending | undefined;

  function hear(heard: z.output<typeof event>): void {
    if (heard.type === "system") {
      for (const { name } of heard.mcp_servers.filter(({ status }) => status === "failed"))
        log("note", `Claude Code could not connect to the server "${name}".`);
    } else if (heard.type === "result") {
      results.push(heard);
      if (spending) spend(inTheEnd(spending, results));
    } else if (heard.type === "user") {
      for (const one of heard.message.content)
        if (one.type === "tool_result") log("tool_result", textOf(one));
    } else {
      const { message } = heard;
      for (const { type, text, name, input } of message.content) {
        if (type === "tool_use") log("tool_call", `${name} ${JSON.stringify(input)}`);
        else if (text) log("assistant", text);
      }
      // Claude Code words its own errors as messages, of a model "<synthetic>".
      if (inputOf(message) === 0) return;
      messages.set(message.id, { ...message, content: [] });
      spending = soFar([...messages.values()], message);
      spend(spending);
    }
  }

  return {
    result: () => results.at(-1),
    read(line) {
      let json: unknown;
      try {
        json = JSON.parse(line);
      } catch {
        return log("note", line);
      }
      const { data } = event.safeParse(json);
      if (data) hear(data);
    },
  };
}
