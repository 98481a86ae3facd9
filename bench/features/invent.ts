// Inputs that nobody tuned for: they are drawn afresh in every run, and their text is cut from the manual.
import { randomInt } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";

const WORDS = globSync(join(import.meta.dirname, "../../docs/*.md")).flatMap((path) =>
  readFileSync(path, "utf8").split(/ +/),
);
const PLAIN_WORDS = WORDS.filter((word) => /^[a-z]{4,10}$/.test(word));

export const oneOf = <Item>(items: readonly Item[]): Item => items[randomInt(items.length)] as Item;
export const word = (): string => oneOf(PLAIN_WORDS);

/** From 1 to `most`, and mostly few, as real sizes are. */
const upTo = (most: number): number => Math.ceil(most * Math.random() ** 2) || 1;

export const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(index));

export const several = <Item>(most: number, make: (index: number) => Item): Item[] => times(upTo(most), make);

export const title = (): string => several(8, word).join(" ");

/** Markdown, with whatever tables, code and punctuation the cut takes in. */
export function prose(mostWords: number): string {
  const start = randomInt(WORDS.length - mostWords);
  return `${word()} ${WORDS.slice(start, start + upTo(mostWords)).join(" ")}`;
}

/** Texts by their paths. */
export const files = (count: number): Record<string, string> =>
  Object.fromEntries(times(count, (index) => [`data/${word()}-${index}.md`, prose(1000)]));

function schema(depth: number): object {
  const description = prose(25);
  const type = oneOf(["string", "string", "integer", "boolean", ...(depth > 0 ? ["array", "object"] : [])]);
  if (type === "array") return { type, description, items: schema(depth - 1) };
  return type === "object" ? objectSchema(depth - 1) : { type, description };
}

export const objectSchema = (depth: number): object => ({
  type: "object",
  properties: Object.fromEntries(several(8, () => [word(), schema(depth)])),
});

export const tool = (index: number): object => ({
  name: `${word()}_${word()}_${index}`,
  description: prose(150),
  inputSchema: objectSchema(2),
  annotations: { readOnlyHint: oneOf([true, false]) },
});
