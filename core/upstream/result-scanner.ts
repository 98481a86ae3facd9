import type { JsonObject } from "../json.ts";

const STRING_BODY = /[^"\\]*(?:\\.[^"\\]*)*/sy;
/** Twice what the audit keeps, so that a secret is redacted before it can be cut in two. */
const KEPT_TEXT = 8192;
const WHOLE_ESCAPES = /^(?:[^\\]|\\u.{4}|\\[^u])*/s;
// How deep things lie in {"result": {"content": [{"text": "..."}]}}.
const MESSAGE = 1;
const RESULT = 2;
const CONTENT_ITEM = 4;

export interface ResultScanner {
  /** Takes the next piece of the message, and returns the part of it that lies between the result's braces. */
  feed(text: string): string;
  phase(): "before" | "inside" | "after";
  /** The names of the result's members. */
  members: Set<string>;
  /** What the audit needs of the result: its error mark and the start of its text. */
  outline(): JsonObject;
}

/** Follows a JSON-RPC response that is too large to parse, just closely enough to find its `result`. */
export function resultScanner(): ResultScanner {
  const members = new Set<string>();
  const texts: string[] = [];
  const keys: string[] = [];
  let phase: ReturnType<ResultScanner["phase"]> = "before";
  let depth = 0;
  let string: string | undefined;
  let lastString = "";
  let escaped = false;
  let isValue = false;
  let isError = false;
  let kept = 0;

  function endString(content: string): void {
    string = undefined;
    lastString = content;
    const isText =
      isValue && depth === CONTENT_ITEM && keys[depth] === "text" && keys[RESULT]?.startsWith("content");
    if (!isText || kept >= KEPT_TEXT) return;
    texts.push(content);
    kept += content.length + 1;
  }

  function readString(text: string, from: number, sofar: string): number {
    STRING_BODY.lastIndex = escaped ? from + 1 : from;
    STRING_BODY.test(text);
    const stop = STRING_BODY.lastIndex;
    escaped = text[stop] === "\\";
    const end = escaped ? stop + 1 : stop;
    string = sofar + text.slice(from, Math.min(end, from + KEPT_TEXT - sofar.length));
    if (text[stop] !== '"') return text.length;
    endString(string);
    return stop + 1;
  }

  function readPunctuation(character: string | undefined): void {
    if (character === '"') {
      string = "";
    } else if (character === ":") {
      keys[depth] = lastString;
      isValue = true;
      if (phase === "inside" && depth === RESULT) members.add(lastString);
    } else if (character === ",") {
      isValue = false;
    } else if (character === "{" || character === "[") {
      if (character === "{" && depth === MESSAGE && keys[depth] === "result") phase = "inside";
      depth += 1;
      isValue = false;
    } else if (character === "}" || character === "]") {
      if (phase === "inside" && depth === RESULT) phase = "after";
      depth -= 1;
    } else if (character === "t" && depth === RESULT && keys[depth] === "isError") {
      isError = true;
    }
  }

  return {
    members,
    phase: () => phase,
    feed(text) {
      let from = phase === "inside" ? 0 : text.length;
      let at = 0;
      while (at < text.length) {
        const before = phase;
        if (before === "after") break;
        if (string === undefined) readPunctuation(text[at++]);
        else at = readString(text, at, string);
        if (phase === before) continue;
        if (phase === "after") return text.slice(from, at - 1);
        from = at;
      }
      return text.slice(from);
    },
    outline: () => ({
      isError,
      content: texts.map((text) => ({
        type: "text",
        text: JSON.parse(`"${WHOLE_ESCAPES.exec(text)?.[0]}"`),
      })),
    }),
  };
}
