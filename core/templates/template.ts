import { z } from "zod";
import type { TemplateCard } from "../../schema/templates.ts";
import { agentSettings } from "../agents/settings.ts";
import type { Context } from "../calls/context.ts";
import { parseInput } from "../calls/perform.ts";
import { Failure, invalidField } from "../failure.ts";
import { checkFolder } from "../files/store.ts";
import { bytesOf, type Folder, subfolder, textOf } from "../folders/folder.ts";
import { download, refName, repositoryName } from "../folders/repository.ts";
import { readYaml } from "../folders/yaml.ts";
import { MAX_SKILLS } from "../skills/deliver.ts";
import { skillsIn } from "../skills/discover.ts";
import type { Skill } from "../skills/parse.ts";
import { BUNDLED } from "./bundled.ts";

export const CARD_FILE = "template.yaml";
const INSTRUCTION_FILES = ["CLAUDE.md", "AGENTS.md"];

export interface Template {
  id: string;
  credential: string | null;
  card: TemplateCard;
  instructions: string;
  skills: Skill[];
  files: Folder;
  warnings: string[];
}

export const templateId = z
  .string()
  .trim()
  .max(400)
  .regex(
    /^(local|github):./,
    'Give "local:<name>" or "github:<owner>/<repository>", optionally with "@<branch>"',
  );

const text = z.string().max(2000);
const optionalText = text.nullable().default(null);
/** Some templates give each entry as a map with a name. */
const names = z
  .array(z.union([text, z.object({ name: text }).transform(({ name }) => name)]))
  .max(100)
  .default([]);

const cardFile = z.object({
  name: text.optional(),
  display_name: text.optional(),
  tagline: optionalText,
  description: optionalText,
  version: optionalText,
  author: optionalText,
  resources: z.object({ cpu: text.exactOptional(), memory: text.exactOptional() }).default({}),
  capabilities: names,
  use_cases: names,
  mcp_servers: names,
});

export function parseTemplate(id: string, folder: Folder, credential: string | null = null): Template {
  const read = (path: string): string => textOf(folder.get(path) ?? new Uint8Array(), path).trim();
  if (![CARD_FILE, ...INSTRUCTION_FILES].some((path) => folder.has(path)))
    throw invalidField("template", `${id} has none of ${CARD_FILE}, ${INSTRUCTION_FILES.join(" and ")}`);
  const { name, display_name = name ?? id, ...card } = readYaml(CARD_FILE, read(CARD_FILE), cardFile);
  // One of the two is often a copy of the other.
  const written = [...new Set(INSTRUCTION_FILES.map(read))].filter(Boolean).join("\n\n");
  const { instructions = "" } = parseInput(agentSettings, { instructions: written });
  const { found: skills, warnings } = skillsIn(folder);
  if (skills.length > MAX_SKILLS) throw new Failure("too_large", `${id} has more than ${MAX_SKILLS} skills.`);
  const files = subfolder(folder, "data");
  checkFolder(files);
  return { id, credential, card: { display_name, ...card }, instructions, skills, files, warnings };
}

export function bundledTemplate(id: string): Template {
  const files = BUNDLED.get(id);
  if (!files)
    throw invalidField("template", `There is no ${id}. Try ${[...BUNDLED.keys()].join(", ")}`, "not_found");
  return parseTemplate(
    id,
    new Map(Object.entries(files).map(([path, text]) => [path, bytesOf(text.trim())])),
  );
}

/** Reads and checks a whole template, so that a bad one fails before any agent is made. */
export async function loadTemplate(context: Context, id: string, credential?: string): Promise<Template> {
  if (id.startsWith("local:")) return bundledTemplate(id);
  const [, name, branch] = /^([^@]*)(?:@(.*))?$/s.exec(id) ?? [];
  const { template: repository, branch: ref = "HEAD" } = parseInput(
    z.object({ template: repositoryName, branch: refName.optional() }),
    { template: name, branch },
  );
  return parseTemplate(id, await download(context, { repository, credential }, ref), credential);
}
