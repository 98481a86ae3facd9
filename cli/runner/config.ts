import { dirname, resolve } from "node:path";
import { parseDocument, type SchemaOptions, visit } from "yaml";
import { z } from "zod";
import { hasOddEdge, oddSpaceNote } from "../../core/text-place.ts";
import { Failure } from "../failure.ts";
import { readText } from "../text-file.ts";
import type { Ability } from "./ability.ts";
import { environmentFields, sharedEnvironmentFields } from "./environment.ts";

/** Every value is text, so that `1.10`, `0755` and a long id reach a program unchanged. */
const AS_WRITTEN: SchemaOptions = { schema: "failsafe", customTags: ["null"], merge: true };

/** The fields of a section that names a program to run. */
export const commandFields = {
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  ...environmentFields,
};

const general = z.object({
  folder: z.string().min(1).default("patchbay-work"),
  ...sharedEnvironmentFields,
});

export interface Config extends z.output<typeof general> {
  /** The folder of the config file, which its relative paths start from. */
  base: string;
  /** The abilities that it turns on, with their sections. */
  sections: Map<Ability, unknown>;
}

function valuesIn(text: string): unknown {
  const document = parseDocument(text, AS_WRITTEN);
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    Scalar(_, { type, value }) {
      // It would reach a program as part of an argument or a variable.
      if (type === "PLAIN" && hasOddEdge(value))
        throw new Error("A word without quotes starts or ends with an invisible character.");
    },
  });
  return document.toJS() ?? {};
}

export function readConfig(path: string, abilities: Ability[]): Config {
  const text = readText(path);
  // A heading with nothing under it turns an ability on as it comes.
  const sections = abilities.map(({ name, settings }) => [
    name,
    z.preprocess((section) => section ?? {}, settings).optional(),
  ]);
  try {
    const file = z.strictObject({ ...Object.fromEntries(sections), ...general.shape }).parse(valuesIn(text));
    const { folder, env, pass_env } = general.parse(file);
    const base = dirname(resolve(path));
    const on = abilities.filter(({ name }) => file[name] !== undefined);
    return {
      base,
      env,
      pass_env,
      folder: resolve(base, folder),
      sections: new Map(on.map((ability) => [ability, file[ability.name]])),
    };
  } catch (error) {
    const problem = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    const report = [`${path} is not a runner's config file:`, problem.trim(), oddSpaceNote(text).trim()];
    throw new Failure(report.filter(Boolean).join("\n"));
  }
}
