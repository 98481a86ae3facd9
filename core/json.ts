import type { z } from "zod";

export type JsonObject = Record<string, unknown>;

declare global {
  interface JSON {
    rawJSON(text: string): { rawJSON: string };
    isRawJSON(value: unknown): value is { rawJSON: string };
  }
}

/** Numbers that JavaScript might write differently: long ones, fractions, exponents and minus zero. */
const DELICATE_NUMBER = /[:,[]\s*(-?\d+[.eE][\d.eE+-]+|-?\d{16}[\d.eE+-]*|-0)/g;

function keepNumberText(_key: string, value: unknown, context?: { source: string }): unknown {
  if (typeof value !== "number" || !context || String(value) === context.source) return value;
  return JSON.rawJSON(context.source);
}

/** Parses JSON so that `JSON.stringify` writes every number back as it came, 9007199254740993 and 1.0 included. */
export function parseJson(text: string): unknown {
  // A reviver makes parsing ten times slower, so it runs only when some number needs it.
  DELICATE_NUMBER.lastIndex = 0;
  for (let found = DELICATE_NUMBER.exec(text); found; found = DELICATE_NUMBER.exec(text)) {
    if (String(Number(found[1])) !== found[1]) return JSON.parse(text, keepNumberText);
  }
  return JSON.parse(text);
}

/** The text's JSON, if it is JSON and has this shape. */
export function shapedJson<Shape extends z.ZodType>(text: string, shape: Shape): z.output<Shape> | undefined {
  try {
    return shape.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** How deeply a message may nest. Whatever walks one recursively relies on it. */
const MAX_NESTING = 256;
export const TOO_DEEP = `is nested too deeply: the limit is ${MAX_NESTING} levels`;

export function nestsTooDeeply(value: unknown, levels = MAX_NESTING): boolean {
  if (!Array.isArray(value) && !isObject(value)) return false;
  const members = Array.isArray(value) ? value : Object.values(value);
  return levels === 0 || members.some((member) => nestsTooDeeply(member, levels - 1));
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);
}

/** The same JSON with ordinary numbers, where `parseJson` has kept their text. */
export function plainJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}

/** One text for a value, in whatever order its keys were written. A client may change that between two requests. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_key, member) =>
    isObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
}

const MAX_INDENTATION = 1_000_000;

/** How many spaces go in front of the members of a value, at every level. */
function indentationOf(value: unknown, spaces = 2): number {
  if (!Array.isArray(value) && !isObject(value)) return 0;
  const members: unknown[] = Array.isArray(value) ? value : Object.values(value);
  return members.reduce<number>((sum, member) => sum + spaces + indentationOf(member, spaces + 2), 0);
}

/** Deep JSON can grow a hundred times when it is indented, which is more than an isolate holds. */
export const indentsTooFar = (value: unknown): boolean => indentationOf(value) > MAX_INDENTATION;

/** Outside JSON, for a person to read. */
export function readableJson(value: unknown): string {
  return JSON.stringify(value, null, indentsTooFar(value) ? 0 : 2);
}

/** Writes as escapes the characters that a person would not see, and those that reorder others. */
export function revealHidden(text: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{DI}\p{Cf}\p{Zl}\p{Zp}\x7f-\x9f]/gu, (hidden) =>
    hidden.split("").map(escaped).join(""),
  );
}

/** The value if it is an object, else an empty one: for reading optional members of outside JSON. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The value if it is a list, else an empty one. */
export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The object without the members that are undefined, so that spreading it overwrites nothing with them. */
export function definedMembers<Members extends object>(members: Members): Partial<Members> {
  return Object.fromEntries(
    Object.entries(members).filter(([, value]) => value !== undefined),
  ) as Partial<Members>;
}
