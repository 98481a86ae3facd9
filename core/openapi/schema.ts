import { asList, asObject, isObject, type JsonObject } from "../json.ts";
import { resolve } from "../json-pointer.ts";

const MAX_HOPS = 16;
/** References can multiply a few lines into millions of schemas. */
const MAX_SCHEMAS = 2000;
const PLAIN = new Set([
  "type",
  "description",
  "enum",
  "const",
  "default",
  "format",
  "pattern",
  "deprecated",
  "uniqueItems",
]);
const NUMBERS = ["minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems"];
const LISTS = new Set(["allOf", "anyOf", "oneOf", "prefixItems"]);
const SINGLES = new Set(["items", "additionalProperties"]);
const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };

/** What a node stands for. Undefined if it refers to something that the document does not hold. */
export function follow(document: JsonObject, node: unknown): JsonObject | undefined {
  let found = node;
  for (let hops = 0; hops < MAX_HOPS && isObject(found); hops += 1) {
    if (typeof found.$ref !== "string") return found;
    found = resolve(document, found.$ref);
  }
  return undefined;
}

/** YAML's aliases can make a value that holds itself, so only flat ones are copied. */
const isFlat = (value: unknown): boolean => [value].flat().every((item) => !item || typeof item !== "object");

/** The keywords that hold no other schema, with those of OpenAPI 3.0 in JSON Schema's terms. */
function plainKeywords(source: JsonObject): JsonObject {
  const schema = Object.fromEntries(
    Object.entries(source).filter(([key, value]) => PLAIN.has(key) && isFlat(value)),
  );
  if (source.nullable === true && typeof schema.type === "string") schema.type = [schema.type, "null"];
  // Documents do quote their numbers, and clients refuse a schema that does.
  for (const key of NUMBERS) {
    const number = Number.parseFloat(isFlat(source[key]) ? String(source[key]) : "");
    if (Number.isFinite(number)) schema[key] = number;
  }
  for (const [exclusive, inclusive] of Object.entries(BOUNDS)) {
    const bound = source[exclusive] === true ? schema[inclusive] : source[exclusive];
    if (typeof bound === "number") schema[exclusive] = bound;
  }
  return schema;
}

/**
 * Makes a function that writes the document's schemas as JSON Schema without references, which not every model
 * follows. What is recursive, deeper than `maxDepth` or in another file is left open.
 */
export function schemaWriter(document: JsonObject, maxDepth: number): (node: unknown) => JsonObject {
  let room = MAX_SCHEMAS;
  const write = (node: unknown, above: JsonObject[]): JsonObject => {
    const source = follow(document, node);
    if (!source) return {};
    const { description = source.description } = asObject(node);
    const schema = plainKeywords({ ...source, description });
    room -= 1;
    if (room < 0 || above.length >= maxDepth || above.includes(source)) return schema;

    const child = (inner: unknown): JsonObject => write(inner, [...above, source]);
    for (const [key, value] of Object.entries(source)) {
      if (SINGLES.has(key)) schema[key] = typeof value === "boolean" ? value : child(value);
      // Branches that were left open overlap, which oneOf would forbid.
      if (LISTS.has(key)) schema[key === "oneOf" ? "anyOf" : key] = asList(value).map(child);
    }
    const properties = asObject(source.properties);
    const isSent = (name: string): boolean => follow(document, properties[name])?.readOnly !== true;
    const names = Object.keys(properties).filter(isSent);
    if (names.length > 0)
      schema.properties = Object.fromEntries(names.map((name) => [name, child(properties[name])]));
    const required = asList(source.required).filter((name) => typeof name === "string" && isSent(name));
    return required.length > 0 ? { ...schema, required } : schema;
  };
  return (node) => write(node, []);
}
