import type { ModelMessage } from "ai";
import type { Run } from "../executions/run.ts";
import { Failure } from "../failure.ts";

/** Fewer than English needs, since JSON, code and other languages take more tokens. */
const BYTES_PER_TOKEN = 3;
const DROPPED = {
  type: "text",
  value: "[This result was removed to make room. Call the tool again if you need it.]",
} as const;

export const tokensIn = (value: unknown): number =>
  Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN);

function withoutResults(message: ModelMessage): ModelMessage {
  if (message.role !== "tool") return message;
  return {
    ...message,
    content: message.content.map((part) =>
      part.type === "tool-result" ? { ...part, output: DROPPED } : part,
    ),
  };
}

/** The messages to send, within `budget` tokens. The oldest turns go first, then the oldest tool results of this run. */
export function fitWindow(history: Run["history"], current: ModelMessage[], budget: number): ModelMessage[] {
  const kept = [...current];
  let room = budget - tokensIn(kept);
  for (const [index, message] of current.entries()) {
    if (room >= 0) break;
    kept[index] = withoutResults(message);
    room += tokensIn(message) - tokensIn(kept[index]);
  }
  if (room < 0) {
    throw new Failure(
      "model_failed",
      "The work does not fit the model's window. Shorten the message or the instructions, or set the runtime's context_tokens.",
    );
  }

  for (const { message, response } of history.toReversed()) {
    const turn: ModelMessage[] = [
      { role: "user", content: message },
      { role: "assistant", content: response || "(no reply)" },
    ];
    room -= tokensIn(turn);
    if (room < 0) break;
    kept.unshift(...turn);
  }
  return kept;
}
