import { createTwoFilesPatch, OMIT_HEADERS } from "diff";
import { stringify } from "yaml";
import { digest } from "../ids.ts";
import { indentsTooFar, parseJson, revealHidden, sortedJson } from "../json.ts";
import type { Entry } from "./vet.ts";

/** Finding the shortest diff takes time with the square of its length. */
const MAX_EDITED_LINES = 1000;

/** Names all that a client is told of a tool. The order of its keys makes no difference. */
export function versionOf({ name, definition }: Pick<Entry, "name" | "definition">): string {
  return digest(sortedJson([name, parseJson(definition)]));
}

/** YAML gives each line of a description a line of its own, where JSON would run them into one. */
function readable(definition: string | undefined): string {
  if (definition === undefined) return "";
  const value: unknown = JSON.parse(definition);
  return revealHidden(
    indentsTooFar(value) ? `${definition}\n` : stringify(value, { sortMapEntries: true, lineWidth: 0 }),
  );
}

/** A unified diff between two definitions. One is absent for a tool that came or went. */
export function diffOf(before: string | undefined, after: string | undefined): string {
  const [old, now] = [readable(before), readable(after)];
  const options = { headerOptions: OMIT_HEADERS, context: 6 };
  const whole = (from: string, to: string) =>
    (from || to) && createTwoFilesPatch("", "", from, to, "", "", options);
  const shortest = createTwoFilesPatch("", "", old, now, "", "", {
    ...options,
    maxEditLength: MAX_EDITED_LINES,
  });
  return shortest ?? whole(old, "") + whole("", now);
}
