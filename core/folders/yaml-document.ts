// The `yaml` package, kept to linear time. Left to itself it compares each key with all before it, searches the
// document for each alias, and quotes the text for each of any number of mistakes.
import {
  CST,
  type Document,
  isScalar,
  Lexer,
  LineCounter,
  parseDocument,
  type SchemaOptions,
  visit,
} from "yaml";
import { Failure } from "../failure.ts";
import { isOddlyIndented, ODD_INDENT, type Place } from "../text-place.ts";

const MAX_TOKENS = 200_000;
const MAX_ALIASES = 1000;
const UNCOUNTED = new Set(["space", "newline", "doc-mode"]);

export interface YamlDocument {
  document: Document;
  lines: LineCounter;
  /** The first thing that is wrong with it. */
  mistake: (Place & { message: string }) | undefined;
}

function checkSize(text: string): void {
  let [tokens, aliases] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    if (type && !UNCOUNTED.has(type)) tokens += 1;
    if (type === "alias") aliases += 1;
    if (tokens > MAX_TOKENS || aliases > MAX_ALIASES)
      throw new Failure(
        "too_large",
        `YAML is limited to ${MAX_TOKENS} words and signs, and ${MAX_ALIASES} aliases`,
      );
  }
}

function wrongKey(document: Document): { message: string; pos: number[] } | undefined {
  let found: ReturnType<typeof wrongKey>;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      const keys = items.map(({ key }) => key).filter(isScalar);
      const key = keys.find(({ value }) => isOddlyIndented(value) || seen.size === seen.add(value).size);
      if (!key) return undefined;
      found = {
        message: isOddlyIndented(key.value) ? ODD_INDENT : "Map keys must be unique",
        pos: key.range ?? [],
      };
      return visit.BREAK;
    },
  });
  return found;
}

export function readDocument(written: string, schema: SchemaOptions = {}): YamlDocument {
  const text = written.replace(/\r\n?/g, "\n");
  checkSize(text);
  const lines = new LineCounter();
  const options = { merge: true, prettyErrors: false, uniqueKeys: false, logLevel: "error" } as const;
  try {
    const document = parseDocument(text, { ...options, ...schema, lineCounter: lines });
    const first = document.errors[0] ?? wrongKey(document);
    const { line, col: column } = lines.linePos(first?.pos[0] ?? 0);
    return { document, lines, mistake: first && { message: first.message, line, column } };
  } catch (error) {
    throw error instanceof RangeError ? new Failure("invalid_input", "The YAML is nested too deeply") : error;
  }
}
