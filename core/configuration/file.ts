import { type Document, isAlias, isMap, isNode, isScalar, isSeq } from "yaml";
import { z } from "zod";
import { Failure } from "../failure.ts";
import { withoutNulls } from "../folders/yaml.ts";
import { readDocument } from "../folders/yaml-document.ts";
import type { JsonObject } from "../json.ts";
import { oddSpaceNote } from "../text-place.ts";
import { SECTIONS } from "./state.ts";

export const VERSION = 1;
export const SCHEMA_PATH = "/configuration.schema.json";

const MAX_ENTRIES = 1000;
const MAX_PROBLEMS = 20;

const fileSchema = z.strictObject({
  version: z.literal(VERSION).optional(),
  ...Object.fromEntries(
    SECTIONS.map(({ name, entry }) => [name, z.array(entry).max(MAX_ENTRIES).optional()]),
  ),
});

export const jsonSchema = (): JsonObject => ({
  title: "Patchbay configuration",
  ...fileSchema.toJSONSchema({ io: "input", target: "draft-7" }),
});

export interface Problem {
  path: PropertyKey[];
  message: string;
}

export interface ConfigurationFile {
  /** By section. One that the file leaves out is not the file's business. */
  lists: Record<string, JsonObject[] | undefined>;
  /** The failure that names each problem's line. */
  refuse(problems: Problem[]): Failure;
}

/** Where a path is written, or else the nearest thing that should hold it. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    const found = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(found)) break;
    offset = found.range?.[0] ?? offset;
    node = pair ? pair.value : found;
  }
  return offset;
}

function problemsIn({ issues }: z.ZodError): Problem[] {
  return issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => ({ path: [...issue.path, key], message: "There is no such field." }))
      : issue,
  );
}

function valuesOf(document: Document): unknown {
  try {
    return document.toJS({ reviver: withoutNulls });
  } catch (error) {
    throw new Failure("invalid_input", `The file's aliases cannot be resolved: ${(error as Error).message}`);
  }
}

export function readFile(text: string): ConfigurationFile {
  const { document, lines, mistake } = readDocument(text);
  if (mistake)
    throw new Failure(
      "invalid_input",
      `Line ${mistake.line}: This is not valid YAML at column ${mistake.column}. ${mistake.message}.${oddSpaceNote(text)}`,
    );

  const refuse = (problems: Problem[]): Failure => {
    const told = problems
      .slice(0, MAX_ENTRIES)
      .map((problem) => ({ ...problem, line: lines.linePos(offsetOf(document, problem.path)).line }))
      .sort((one, other) => one.line - other.line)
      .map(({ line, path, message }) => `Line ${line}: ${z.core.toDotPath(path) || "the file"}: ${message}`);
    const rest = problems.length > MAX_PROBLEMS ? [`And ${problems.length - MAX_PROBLEMS} more.`] : [];
    const report = [...told.slice(0, MAX_PROBLEMS), ...rest, oddSpaceNote(text).trim()];
    return new Failure("invalid_input", report.filter(Boolean).join("\n"));
  };
  const values = valuesOf(document);
  if (values === undefined) throw new Failure("invalid_input", "The file is empty.");
  const parsed = fileSchema.safeParse(values, {
    error: ({ input }) => (input === undefined ? "Required" : undefined),
  });
  if (!parsed.success) throw refuse(problemsIn(parsed.error));
  const { version: _version, ...lists } = parsed.data;
  return { lists, refuse };
}
