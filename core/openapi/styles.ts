// How OpenAPI writes a parameter's value. Every name and value is escaped by itself, so none can add another.
import { isObject } from "../json.ts";
import type { Parameter } from "./endpoint.ts";

type Escape = (text: string) => string;

const DELIMITERS: Record<string, string> = { spaceDelimited: "%20", pipeDelimited: "%7C" };

export const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
export const forUrl: Escape = (text) => encodeURIComponent(text.toWellFormed());

function itemsOf(value: unknown, explode: boolean | undefined, encode: Escape): string[] {
  if (!isObject(value)) return [value].flat().map((item) => encode(textOf(item)));
  return Object.entries(value).map((pair) =>
    pair.map((part) => encode(textOf(part))).join(explode ? "=" : ","),
  );
}

/** `a[b]=1&a[c][0]=2`, which is also how forms take what is nested. */
export function deepPairs(name: string, value: unknown): [name: string, value: string][] {
  if (!isObject(value) && !Array.isArray(value)) return value === null ? [] : [[name, textOf(value)]];
  return Object.entries(value).flatMap(([key, inner]) => deepPairs(`${name}[${key}]`, inner));
}

/** A value in a path or a header. */
export function inPlace({ name, style, explode }: Parameter, value: unknown, encode: Escape): string {
  if (style === "json") return encode(JSON.stringify(value));
  const items = itemsOf(value, explode, encode);
  if (style === "label") return `.${items.join(explode ? "." : ",")}`;
  if (style !== "matrix") return items.join(",");
  const lead = explode && isObject(value) ? ";" : `;${encode(name)}=`;
  return lead + items.join(explode ? lead : ",");
}

/** A value as `name=value` pairs of a query. */
export function inQuery(
  { name, style = "form", explode = style === "form" }: Parameter,
  value: unknown,
): string[] {
  const named = (text: string): string => `${forUrl(name)}=${text}`;
  if (style === "json") return [named(forUrl(JSON.stringify(value)))];
  if (style === "deepObject") return deepPairs(name, value).map((pair) => pair.map(forUrl).join("="));
  const items = itemsOf(value, explode, forUrl);
  if (!explode) return [named(items.join(DELIMITERS[style] ?? ","))];
  return isObject(value) ? items : items.map(named);
}
