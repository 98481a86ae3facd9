// Tells a person where a file is wrong, above all when the cause cannot be seen. The command uses this too.

export interface Place {
  line: number;
  column: number;
}

export const START: Place = { line: 1, column: 1 };

/** What looks like a plain space, or like nothing. Text that was copied from a web page or a chat has these. */
const ODD_SPACE = "[\\u00a0\\u2000-\\u200b\\u202f\\u205f\\u2060\\u3000]";
const AT_AN_EDGE = new RegExp(`^${ODD_SPACE}|${ODD_SPACE}$`);
/** Where JSON or YAML would have a plain space, as opposed to between two words of a text. */
const IN_THE_SYNTAX = new RegExp(`(?<=^|[ :,[{-])${ODD_SPACE}|${ODD_SPACE}(?=$|[ #\\]}])`, "m");

/** The place that follows a text which starts at `start`. */
export function placeAfter(text: string, start = START): Place {
  const lines = text.split(/\r\n?|\n/);
  const column = (lines.length > 1 ? 1 : start.column) + (lines.at(-1) ?? "").length;
  return { line: start.line + lines.length - 1, column };
}

export const inWords = ({ line, column }: Place): string => `line ${line}, column ${column}`;

/** A sentence that names the invisible character at `offset`. */
export function unseenAt(text: string, offset: number, start = START): string {
  const code = text.charCodeAt(offset).toString(16).toUpperCase().padStart(4, "0");
  const name = code === "00A0" ? "a no-break space" : "an invisible character";
  const place = inWords(placeAfter(text.slice(0, offset), start));
  return `There is ${name} (U+${code}) at ${place}: remove it, or type a plain space.`;
}

/** A sentence to add to a failure, or nothing. Such a space is also good text in a quote, so it only explains one. */
export function oddSpaceNote(text: string, start = START): string {
  const offset = text.search(IN_THE_SYNTAX);
  return offset < 0 ? "" : ` ${unseenAt(text, offset, start)}`;
}

/** YAML takes such a space for a letter. */
export const hasOddEdge = (word: unknown): boolean => typeof word === "string" && AT_AN_EDGE.test(word);

/** In an indent, it would silently move the key to another level. */
export const isOddlyIndented = (key: unknown): boolean => typeof key === "string" && hasOddEdge(key[0]);

export const ODD_INDENT = "A key starts with an invisible character";
