// What holds for the input of every operation, whatever it declares and by whichever way it comes.
import { MEGABYTE } from "../bounded.ts";
import { Failure, invalidField } from "../failure.ts";
import { asList, asObject, isObject, type JsonObject } from "../json.ts";
import type { Operation } from "./operation.ts";

export const MAX_INPUT_MEGABYTES = 1;
export const MAX_UPLOAD_MEGABYTES = 8;
/** For a field that declares no length of its own: names, ids and the like. */
const DEFAULT_TEXT_LENGTH = 2000;
const MAX_DEPTH = 64;
const MAX_ENTRIES = 100_000;

const inputSchemas = new WeakMap<Operation, JsonObject>();

export function inputSchemaOf(operation: Operation): JsonObject {
  const schema = inputSchemas.get(operation) ?? operation.input.toJSONSchema({ io: "input" });
  inputSchemas.set(operation, schema);
  return schema;
}

export const megabytesFor = ({ takesFiles }: Partial<Operation>): number =>
  takesFiles ? MAX_UPLOAD_MEGABYTES : MAX_INPUT_MEGABYTES;

/** Refuses what is nested too deeply or has too many entries. It gives the least that the value takes as JSON. */
export function measure(value: unknown, depth = 0): number {
  if (typeof value === "string") return value.length + 2;
  if (!Array.isArray(value) && !isObject(value)) return 1;
  if (depth === MAX_DEPTH)
    throw new Failure("invalid_input", `The input is nested too deeply: the limit is ${MAX_DEPTH} levels.`);
  const members = Object.values(value);
  if (members.length > MAX_ENTRIES)
    throw new Failure("too_large", `A list or an object in the input has over ${MAX_ENTRIES} entries.`);
  const names = isObject(value) ? Object.keys(value).reduce((sum, name) => sum + name.length + 3, 0) : 0;
  return members.reduce<number>((sum, member) => sum + measure(member, depth + 1) + 1, names + 1);
}

function declaredLength(schema: unknown): number | undefined {
  const { maxLength, anyOf } = asObject(schema);
  return typeof maxLength === "number" ? maxLength : asList(anyOf).map(declaredLength).find(Boolean);
}

/** It comes before the declaration's own checks, so that their work is bounded too. */
export function checkBounds(operation: Operation, input: unknown): void {
  const megabytes = megabytesFor(operation);
  const size = measure(input);
  for (const [name, value] of Object.entries(asObject(input))) {
    if (typeof value !== "string" || value.length <= DEFAULT_TEXT_LENGTH) continue;
    const field = asObject(inputSchemaOf(operation).properties)[name];
    if (!field || name === operation.body) continue;
    if (!declaredLength(field))
      throw invalidField(name, `Too big: expected string to have <=${DEFAULT_TEXT_LENGTH} characters`);
  }
  // A file that is sent as the body has the whole limit to itself.
  const file = operation.body ? asObject(input)[operation.body] : undefined;
  if ((typeof file === "string" ? file.length : size) > megabytes * MEGABYTE)
    throw new Failure("too_large", `The input is over the limit of ${megabytes} MB.`);
}
