import { z } from "zod";
import { Failure, toFailure } from "../failure.ts";
import { type Folder, subfolder, textOf } from "../folders/folder.ts";
import { readYaml } from "../folders/yaml.ts";
import { parseSkill, SKILL_FILE, type Skill } from "./parse.ts";

const MAX_SKILLS_IN_REPOSITORY = 200;

/** The folders with a SKILL.md under the first of the roots that has any. */
function skillFolders(repository: Folder): string[] {
  const catalog = repository.get("catalog.yaml");
  const shape = z.object({ skills_root: z.string().optional() });
  const declared = catalog && readYaml("catalog.yaml", textOf(catalog, "catalog.yaml"), shape).skills_root;
  const roots = [
    ...(declared ? [declared.replace(/^\.?\/|^\.$|\/$/g, "")] : []),
    "skills",
    ".claude/skills",
    "",
  ];
  const all = [...repository.keys()]
    .filter((path) => `/${path}`.endsWith(`/${SKILL_FILE}`))
    .map((path) => path.split("/").slice(0, -1).join("/"));
  const outermost = (paths: string[]) =>
    paths.filter(
      (path) => !paths.some((other) => other !== path && (!other || path.startsWith(`${other}/`))),
    );
  const found = roots.map((root) => all.filter((path) => !root || path.startsWith(`${root}/`)));
  return outermost(found.find((paths) => paths.length > 0) ?? []).sort();
}

/** A repository's skills. One that cannot be read is left out, with a warning, and does not stop the others. */
export function skillsIn(repository: Folder): { found: (Skill & { path: string })[]; warnings: string[] } {
  const paths = skillFolders(repository);
  if (paths.length > MAX_SKILLS_IN_REPOSITORY)
    throw new Failure("too_large", `A repository is limited to ${MAX_SKILLS_IN_REPOSITORY} skills.`);
  const found: (Skill & { path: string })[] = [];
  const warnings: string[] = [];
  for (const path of paths) {
    try {
      const skill = parseSkill(subfolder(repository, path), path.split("/").at(-1));
      const first = found.find(({ name }) => name === skill.name);
      if (first) throw new Failure("conflict", `The name "${skill.name}" is taken by ${first.path}.`);
      found.push({ ...skill, path });
    } catch (error) {
      warnings.push(`${path || "."} was left out. ${toFailure(error).message}`);
    }
  }
  return { found, warnings };
}
