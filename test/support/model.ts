import { type Received, serve } from "./http/serve.ts";

/** What the model was asked, the same in both wire formats. */
export interface Prompt {
  model: string;
  system: string;
  /** The texts of the user's messages, oldest first. `message` is the last. */
  messages: string[];
  message: string;
  /** The results of tool calls, oldest first. */
  results: string[];
  tools: string[];
  received: Received;
}

/** A reply, tool calls to make, or a raw response such as a 429. */
export type Turn = string | { call: string; with?: unknown }[] | Response;

const USAGE = { input: 100, output: 20 };

const textOf = (content): string =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

const WIRE = {
  "openai-compatible": {
    read({ messages, tools = [] }) {
      const said = (role: string) =>
        messages.filter((one) => one.role === role).map(({ content }) => textOf(content));
      return {
        system: said("system").join(""),
        messages: said("user"),
        results: said("tool"),
        tools: tools.map((tool) => tool.function.name),
      };
    },
    write(model, text, calls) {
      const tool_calls = calls.map(({ id, name, input }) => ({
        id,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      }));
      const message = { role: "assistant", content: text, ...(calls.length > 0 && { tool_calls }) };
      return {
        id: "chatcmpl-1",
        object: "chat.completion",
        model,
        choices: [{ index: 0, message, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
        usage: {
          prompt_tokens: USAGE.input,
          completion_tokens: USAGE.output,
          total_tokens: USAGE.input + USAGE.output,
        },
      };
    },
  },
  anthropic: {
    read({ system, messages, tools = [] }) {
      const parts = messages.filter(({ role }) => role === "user").flatMap(({ content }) => content);
      return {
        system: textOf(system),
        messages: parts.filter(({ type }) => type === "text").map(({ text }) => text),
        results: parts.filter(({ type }) => type === "tool_result").map(({ content }) => textOf(content)),
        tools: tools.map(({ name }) => name),
      };
    },
    write: (model, text, calls) => ({
      id: "msg_1",
      type: "message",
      role: "assistant",
      model,
      content:
        text === null ? calls.map((call) => ({ type: "tool_use", ...call })) : [{ type: "text", text }],
      stop_reason: text === null ? "tool_use" : "end_turn",
      usage: { input_tokens: USAGE.input, output_tokens: USAGE.output },
    }),
  },
};

export const MODEL_PROVIDERS = ["openai-compatible", "anthropic"] as const;

/** A scripted model on loopback that speaks a provider's wire format. Give an agent its `runtime`. */
export async function startModel(
  script: (prompt: Prompt) => Turn | Promise<Turn> = ({ message }) => `You said: ${message}`,
  provider: keyof typeof WIRE = "openai-compatible",
) {
  const prompts: Prompt[] = [];
  const server = await serve(async (request, received) => {
    // The health check lists the models.
    if (request.method === "GET") return Response.json({ data: [] });
    const body = JSON.parse(received.body);
    const read = WIRE[provider].read(body);
    const prompt = { ...read, model: body.model, message: read.messages.at(-1), received };
    prompts.push(prompt);
    const turn = await script(prompt);
    if (turn instanceof Response) return turn;
    const calls = (Array.isArray(turn) ? turn : []).map((one) => ({
      id: `call_${crypto.randomUUID().slice(0, 8)}`,
      name: one.call,
      input: one.with ?? {},
    }));
    return Response.json(WIRE[provider].write(body.model, Array.isArray(turn) ? null : turn, calls));
  });
  const base_url = new URL("/v1", server.url).href;
  return { ...server, prompts, runtime: { type: "model", provider, base_url, model: "test-model" } };
}
