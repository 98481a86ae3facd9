import { parse } from "yaml";
import { z } from "zod";
import { parseInput } from "../calls/perform.ts";
import { Failure } from "../failure.ts";

/** YAML 1.2 has only true and false, but people write yes and no. */
export const yamlBoolean = z.union([z.boolean(), z.stringbool()], { error: "Give true or false" });

/** A key with nothing after it is one that was not given. */
const withoutNulls = (_key: unknown, value: unknown): unknown => value ?? undefined;

/** Parses and checks a document that failures call `name`. With `scalars: "text"`, 1.10 and 007 stay as written. */
export function readYaml<Schema extends z.ZodType>(
  name: string,
  text: string,
  schema: Schema,
  scalars: "typed" | "text" = "text",
): z.output<Schema> {
  try {
    const options = { merge: true, logLevel: "error" } as const;
    const document =
      scalars === "text"
        ? parse(text, withoutNulls, { ...options, schema: "failsafe", customTags: ["null"] })
        : parse(text, options);
    return parseInput(schema, document ?? {});
  } catch (error) {
    // The parser's message goes on to quote the line.
    const [problem] = (error as Error).message.split(/:?\n/);
    const advice =
      error instanceof Failure
        ? ""
        : '. Indent with spaces, and quote text that has ": " or starts with a symbol.';
    throw new Failure("invalid_input", `${name}: ${problem}${advice}`);
  }
}
