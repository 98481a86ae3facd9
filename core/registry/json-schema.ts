import { asList, asObject, isObject, type JsonObject } from "../json.ts";
import { resolve } from "../json-pointer.ts";

const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const COMBINATORS = ["allOf", "anyOf", "oneOf"];
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SCHEMA_LISTS = [...COMBINATORS, "prefixItems"];
const SINGLE_SCHEMAS = [
  "items",
  "additionalProperties",
  "not",
  "if",
  "then",
  "else",
  "contains",
  "propertyNames",
];
const NUMBERS = ["minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems"];
const MAX_DEPTH = 64;

function keywordProblem(root: JsonObject, schema: JsonObject): string | undefined {
  const { type = [], required = [], enum: options = [], $ref } = schema;
  if (![type].flat().every((name) => TYPES.includes(name))) return `${JSON.stringify(type)} is not a type`;
  if (!Array.isArray(required) || required.some((name) => typeof name !== "string"))
    return '"required" is not a list of names';
  if (!Array.isArray(options)) return '"enum" is not a list';
  if (typeof $ref === "string" && $ref.startsWith("#/") && resolve(root, $ref) === undefined)
    return `"${$ref}" does not exist`;
  const misshapen =
    SCHEMA_MAPS.find((key) => key in schema && !isObject(schema[key])) ??
    SCHEMA_LISTS.find((key) => key in schema && !Array.isArray(schema[key])) ??
    NUMBERS.find((key) => key in schema && typeof schema[key] !== "number" && !JSON.isRawJSON(schema[key]));
  return misshapen && `"${misshapen}" has the wrong kind of value`;
}

/** The first thing in a schema that would make a client or a model's API reject the whole tool list. */
export function schemaProblem(
  root: JsonObject,
  schema: unknown = root,
  path: string[] = [],
): string | undefined {
  if (typeof schema === "boolean") return undefined;
  if (path.length > MAX_DEPTH) return "it is nested too deeply";
  const problem = isObject(schema) ? keywordProblem(root, schema) : "this is not a schema";
  if (problem) return `at /${path.join("/")}, ${problem}`;
  for (const [key, value] of Object.entries(asObject(schema))) {
    const single = SINGLE_SCHEMAS.includes(key);
    if (!single && !SCHEMA_MAPS.includes(key) && !SCHEMA_LISTS.includes(key)) continue;
    const children: [string[], unknown][] =
      single && !Array.isArray(value)
        ? [[[key], value]]
        : Object.entries(value as object).map(([name, child]) => [[key, name], child]);
    for (const [steps, child] of children) {
      const found = schemaProblem(root, child, [...path, ...steps]);
      if (found) return found;
    }
  }
  return undefined;
}

interface Shape {
  properties: [name: string, schema: unknown][];
  required: unknown[];
}

/** Every property that some branch has, and those that all branches need. */
function shapeOf(root: JsonObject, node: unknown, seen: Set<unknown>): Shape {
  if (!isObject(node) || seen.has(node)) return { properties: [], required: [] };
  const shapesOf = (nodes: unknown[]): Shape[] =>
    nodes.map((child) => shapeOf(root, child, new Set([...seen, node])));
  const parts = shapesOf([
    ...asList(node.allOf),
    ...(typeof node.$ref === "string" ? [resolve(root, node.$ref)] : []),
  ]);
  const branches = shapesOf([...asList(node.anyOf), ...asList(node.oneOf)]);
  const inEveryBranch = branches[0]?.required.filter((name) =>
    branches.every(({ required }) => required.includes(name)),
  );
  return {
    properties: [
      ...Object.entries(asObject(node.properties)),
      ...[...parts, ...branches].flatMap((shape) => shape.properties),
    ],
    required: [
      ...asList(node.required),
      ...parts.flatMap((shape) => shape.required),
      ...(inEveryBranch ?? []),
    ],
  };
}

/** Turns combinators at the root, which model APIs refuse, into one object schema that accepts every branch. */
export function loosenRoot(schema: JsonObject): JsonObject {
  if (!COMBINATORS.some((key) => key in schema)) return schema;
  const shape = shapeOf(schema, schema, new Set());
  const properties = [...Map.groupBy(shape.properties, ([name]) => name)].map(([name, found]) => {
    const variants = [...new Map(found.map(([, variant]) => [JSON.stringify(variant), variant])).values()];
    return [name, variants.length === 1 ? variants[0] : { anyOf: variants }];
  });
  const { allOf: _allOf, anyOf: _anyOf, oneOf: _oneOf, ...rest } = schema;
  return {
    ...rest,
    type: "object",
    properties: Object.fromEntries(properties),
    required: [...new Set(shape.required)],
  };
}
