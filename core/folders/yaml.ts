import { z } from "zod";
import { measure } from "../calls/bounds.ts";
import { parseInput } from "../calls/perform.ts";
import { Failure } from "../failure.ts";
import { inWords, oddSpaceNote, unseenAt } from "../text-place.ts";
import { readDocument } from "./yaml-document.ts";

/** YAML 1.2 has only true and false, but people write yes and no. */
export const yamlBoolean = z.union([z.boolean(), z.stringbool()], { error: "Give true or false" });

const CONTROL = /(?![\t\r\n])\p{Cc}/u;

/** A key with nothing after it is one that was not given. */
export const withoutNulls = (_key: unknown, value: unknown): unknown => value ?? undefined;

/** Parses and checks a document that failures call `name`. With `scalars: "text"`, 1.10 and 007 stay as written. */
export function readYaml<Schema extends z.ZodType>(
  name: string,
  text: string,
  schema: Schema,
  scalars: "typed" | "text" = "text",
): z.output<Schema> {
  const invalid = (problem: string): Failure => new Failure("invalid_input", `${name}: ${problem}`);
  const damage = text.search(CONTROL);
  if (damage >= 0) throw invalid(unseenAt(text, damage));
  try {
    const asText = scalars === "text";
    const { document, mistake } = readDocument(
      text,
      asText ? { schema: "failsafe", customTags: ["null"] } : {},
    );
    if (mistake) throw new Error(`${mistake.message} at ${inWords(mistake)}`);
    const values: unknown = document.toJS(asText ? { reviver: withoutNulls } : {});
    // An alias can make a document hold itself.
    measure(values);
    return parseInput(schema, values ?? {});
  } catch (error) {
    const note = oddSpaceNote(text);
    if (error instanceof Failure) throw invalid(`${error.message}.${note}`);
    const problem = (error as Error).message.slice(0, 200);
    throw invalid(
      `${problem}. Indent with spaces, and quote text that has ": " or starts with a symbol.${note}`,
    );
  }
}
