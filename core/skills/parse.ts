import { z } from "zod";
import type { SkillTraits } from "../../schema/skills.ts";
import { MEGABYTE } from "../bounded.ts";
import { Failure } from "../failure.ts";
import { type Folder, sizeOf, textOf } from "../folders/folder.ts";
import { readYaml, yamlBoolean } from "../folders/yaml.ts";
import { SYSTEM_SKILLS } from "../manuals/library.ts";
import { oddSpaceNote } from "../text-place.ts";

export const SKILL_FILE = "SKILL.md";
export const MAX_SKILL_MEGABYTES = 5;
const MAX_SKILL_FILES = 500;
/** It goes into a prompt whole. */
const MAX_INSTRUCTIONS_LENGTH = 100_000;
const FRONT_MATTER = /^\s*---[ \t]*\n(.*?\n)?(?:---|\.\.\.)[ \t]*(?:\n|$)/s;
/** Authors write these unquoted, though YAML would refuse `[file] [line]` or `Use when: asked`, and cut at ` #`. */
const BARE_TEXT = /^(argument-hint: +(?=\[)|description: +(?=[\p{L}\d]))(\P{Cc}*)$(?!\n+[ \t])/gmu;

export interface Skill {
  name: string;
  traits: SkillTraits;
  folder: Folder;
}

export const skillName = z
  .string()
  .trim()
  .overwrite((name) => name.toLowerCase().replace(/\s+/g, "-"))
  .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "Use up to 64 letters, digits, hyphens or underscores");

/** A list, or one line such as `Read, Bash(git add:*)`. */
const words = z.union([
  z.array(z.string()),
  z.string().transform((line) => [...(line.match(/[^\s,()]+(\([^)]{0,500}\))?/g) ?? [])]),
]);

const frontMatter = z.object({
  name: skillName.optional(),
  description: z.string().trim().min(1).max(2000),
  "argument-hint": z.string().max(500).optional(),
  automation: z.string().max(100).optional(),
  "user-invocable": yamlBoolean.default(true),
  "disable-model-invocation": yamlBoolean.default(false),
  "allowed-tools": words.default([]),
  requires: z
    .object({ packages: words.default([]), binaries: words.default([]), env: words.default([]) })
    .prefault({}),
});

const invalid = (problem: string): Failure => new Failure("invalid_input", `${SKILL_FILE}: ${problem}`);

export function splitSkillFile(folder: Folder): { header: string; instructions: string } {
  const bytes = folder.get(SKILL_FILE);
  if (!bytes) throw invalid("It is missing. A skill is a folder with that file at its top.");
  const text = textOf(bytes, SKILL_FILE).replace(/\r\n?/g, "\n");
  if (text.length > MAX_INSTRUCTIONS_LENGTH)
    throw invalid(`It is over ${MAX_INSTRUCTIONS_LENGTH} characters. Move detail to files beside it.`);
  const found = FRONT_MATTER.exec(text);
  if (!found)
    throw invalid(
      `It must start with its name and description, between two lines of "---".${oddSpaceNote(text)}`,
    );
  // The blank line keeps the parser's line numbers those of the file.
  return { header: `\n${found[1] ?? ""}`, instructions: text.slice(found[0].length).trim() };
}

/** Reads a skill's folder. One whose front matter has no name goes by the folder's. */
export function parseSkill(folder: Folder, folderName?: string): Skill {
  if (folder.size > MAX_SKILL_FILES || sizeOf(folder) > MAX_SKILL_MEGABYTES * MEGABYTE)
    throw new Failure(
      "too_large",
      `A skill is limited to ${MAX_SKILL_FILES} files and ${MAX_SKILL_MEGABYTES} MB.`,
    );
  const header = splitSkillFile(folder).header.replace(
    BARE_TEXT,
    (_line, key, text) => key + JSON.stringify(text.trimEnd()),
  );
  const given = readYaml(SKILL_FILE, header, frontMatter);
  const name = given.name ?? skillName.safeParse(folderName).data;
  if (!name) throw invalid("name: Required");
  if (SYSTEM_SKILLS.has(name)) throw invalid(`name: "${name}" is a system skill, which cannot be replaced.`);
  const traits = {
    description: given.description,
    argument_hint: given["argument-hint"] ?? null,
    automation: given.automation ?? null,
    user_invocable: given["user-invocable"],
    model_invocable: !given["disable-model-invocation"],
    allowed_tools: given["allowed-tools"],
    requires: given.requires,
  };
  return { name, traits, folder };
}
