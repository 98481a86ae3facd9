import type { Verdict } from "../calls/record.ts";
import { asObject, type JsonObject } from "../json.ts";
import type { Answer } from "../upstream/exchange.ts";

/** More than the audit keeps, so that it can redact before it cuts. */
const SUMMARY_LENGTH = 8192;

function summarise({ content, structuredContent }: JsonObject): string {
  const parts = (Array.isArray(content) ? content : []).map((item) => {
    const { type, text } = asObject(item);
    return typeof text === "string" ? text.slice(0, SUMMARY_LENGTH) : `[${type}]`;
  });
  const summary = parts.length > 0 ? parts.join("\n") : (JSON.stringify(structuredContent) ?? "");
  return summary.slice(0, SUMMARY_LENGTH);
}

/** How the audit sees an answer. A result that is marked `isError` is a failure, whatever HTTP said. */
export function verdictOf(answer: Answer): Verdict {
  if ("error" in answer) return { outcome: "error", error: answer.error.message };
  const result = "result" in answer ? answer.result : answer.piped;
  const summary = summarise(result);
  return result.isError === true
    ? { outcome: "error", summary, error: summary }
    : { outcome: "success", summary };
}
