// 2026-07-28 mirrors a request's name and chosen arguments into HTTP headers, for routers that do not read bodies.
import { asObject, isObject, type JsonObject } from "../json.ts";

export const HEADER_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const WRAPPED = /^=\?base64\?(.*)\?=$/;
const PLAIN = /^[!-~]([\t -~]*[!-~])?$/;
const MIRRORABLE_TYPES: unknown[] = ["string", "integer", "boolean"];

const NAME_MEMBER: Record<string, string> = {
  "tools/call": "name",
  "prompts/get": "name",
  "resources/read": "uri",
};

/** An argument that its schema marks with `x-mcp-header`. */
export interface MirroredParam {
  header: string;
  path: string[];
}

export function encodeHeader(value: string): string {
  return PLAIN.test(value) && !WRAPPED.test(value)
    ? value
    : `=?base64?${Buffer.from(value).toString("base64")}?=`;
}

export function decodeHeader(value: string): string {
  const wrapped = WRAPPED.exec(value)?.[1];
  return wrapped === undefined ? value : Buffer.from(wrapped, "base64").toString();
}

/** What belongs in `Mcp-Name`, if the method has such a thing. */
export function mirroredName(method: string, params: JsonObject): string | undefined {
  const name = params[NAME_MEMBER[method] ?? ""];
  return Object.hasOwn(NAME_MEMBER, method) && typeof name === "string" ? name : undefined;
}

/** The marked properties of an input schema, or the reason why its marks are invalid. */
export function mirroredParams(inputSchema: unknown): MirroredParam[] | { problem: string } {
  const found: MirroredParam[] = [];
  let problem: string | undefined;
  const visit = (schema: JsonObject, path: string[]): void => {
    const mark = schema["x-mcp-header"];
    if (mark !== undefined) {
      const header = `mcp-param-${mark}`.toLowerCase();
      const valid =
        typeof mark === "string" && HEADER_TOKEN.test(mark) && MIRRORABLE_TYPES.includes(schema.type);
      if (valid && !found.some((other) => other.header === header)) found.push({ header, path });
      else
        problem = `x-mcp-header on "${path.join(".")}" must be a unique header name on a string, integer or boolean`;
    }
    for (const [name, property] of Object.entries(asObject(schema.properties))) {
      if (isObject(property)) visit(property, [...path, name]);
    }
  };
  visit(asObject(inputSchema), []);
  return problem ? { problem } : found;
}

/** The `Mcp-Param-*` headers for these arguments, not yet encoded. */
export function mirroredValues(
  params: readonly MirroredParam[],
  args: unknown,
): [header: string, value: string][] {
  return params.flatMap(({ header, path }): [string, string][] => {
    const value = path.reduce((parent, name) => asObject(parent)[name], args);
    if (value === undefined || value === null) return [];
    return [[header, typeof value === "string" ? value : JSON.stringify(value)]];
  });
}
