// The module build: the package's default one loads its parts in a way that bundlers cannot follow.
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser/lib/esm/main.js";
import { Failure } from "../failure.ts";
import { asObject, isObject } from "../json.ts";
import { inWords, oddSpaceNote, placeAfter } from "../text-place.ts";

const MAX_ENTRIES = 100;

function parseCommented(text: string): unknown {
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(text, errors, { allowTrailingComma: true });
  } catch {
    // The parser reports every mistake but this one, which overflows its stack.
    throw new Failure("invalid_input", "The file is nested too deeply.");
  }
  const [first] = errors;
  if (!first) return value;
  const place = inWords(placeAfter(text.slice(0, first.offset)));
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  throw new Failure(
    "invalid_input",
    `The file is not valid JSON: ${problem.toLowerCase()} at ${place}.${oddSpaceNote(text)}`,
  );
}

/** The servers in a client's configuration file, each under the name that it has there. */
export function entriesIn(text: string): [name: string, entry: unknown][] {
  const file = asObject(parseCommented(text));
  const settings = asObject(file.settings ?? file);
  const lists = [
    file.mcpServers,
    file.servers,
    // VS Code's settings and workspace files, and Claude Code's own file.
    asObject(settings.mcp).servers,
    ...Object.values(asObject(file.projects)).map((project) => asObject(project).mcpServers),
  ].filter(isObject);
  if (lists.length === 0)
    throw new Failure("invalid_input", 'The file has no object "mcpServers" or "servers" to import from.');
  const entries = lists.flatMap((list) => Object.entries(list));
  if (entries.length <= MAX_ENTRIES) return entries;
  throw new Failure("too_large", `The file has over ${MAX_ENTRIES} servers. Import it in parts.`);
}
