import type { Verdict } from "../calls/record.ts";
import { asList, asObject, type JsonObject } from "../json.ts";
import type { Answer } from "../upstream/exchange.ts";

/** More than the audit keeps, so that it can redact before it cuts. */
const SUMMARY_LENGTH = 8192;

/** A content block or a resource's contents: its text, or else what it is. Binary data is left out. */
function describe(item: unknown): string {
  const { type, text, uri, mimeType, resource } = asObject(item);
  if (typeof text === "string") return text.slice(0, SUMMARY_LENGTH);
  return resource ? describe(resource) : `[${[type, mimeType, uri].filter(Boolean).join(" ")}]`;
}

/** Reads the result of a tool, a resource, a prompt or a completion. */
function summarise({ content, contents, messages, completion, structuredContent }: JsonObject): string {
  const parts = [
    ...asList(content ?? contents).map(describe),
    ...asList(messages)
      .map(asObject)
      .map((message) => `${message.role}: ${describe(message.content)}`),
  ];
  const summary =
    parts.length > 0 ? parts.join("\n") : (JSON.stringify(structuredContent ?? completion) ?? "");
  return summary.slice(0, SUMMARY_LENGTH);
}

/** How the audit sees an answer. A result that is marked `isError` is a failure, whatever HTTP said. */
export function verdictOf(answer: Answer): Verdict {
  if ("error" in answer) return { outcome: "error", error: answer.error.message };
  const result = "result" in answer ? answer.result : answer.piped;
  if (result.resultType === "input_required") return { outcome: "success", summary: "[input required]" };
  const summary = summarise(result);
  return result.isError === true
    ? { outcome: "error", summary, error: summary }
    : { outcome: "success", summary };
}
