import { eq, type SQL } from "drizzle-orm";
import { z } from "zod";
import { skillSources, skills } from "../../schema/skills.ts";
import { Failure } from "../failure.ts";
import { among } from "../storage/database.ts";
import type { Store } from "../storage/store.ts";
import type { Bundle } from "./bundle.ts";

export const UPLOADED = "uploaded";

export type LibrarySkill = typeof skills.$inferSelect & { source: string; shadowedBy: string | null };

/** The skills of the uploads and the enabled sources, by name. Of several with one name, the first is in force. */
export async function libraryOf(store: Store, where?: SQL): Promise<LibrarySkill[]> {
  const rows = await store
    .select(skills, where)
    .leftJoin(skillSources, eq(skillSources.id, skills.sourceId))
    // An upload has no priority, and null sorts first.
    .orderBy(skills.name, skillSources.priority, skillSources.id);
  const inForce = new Map<string, string>();
  return rows.flatMap(({ skills: skill, skill_sources: from }) => {
    if (from?.enabled === false) return [];
    const source = from?.name ?? UPLOADED;
    const shadowedBy = inForce.get(skill.name) ?? null;
    inForce.set(skill.name, shadowedBy ?? source);
    return { ...skill, source, shadowedBy };
  });
}

/** The skills in force under these names, as far as there are any. */
export async function lookUp(store: Store, names: string[]): Promise<Map<string, LibrarySkill>> {
  const found = await libraryOf(store, among(skills.name, names));
  return new Map(found.filter(({ shadowedBy }) => !shadowedBy).map((skill) => [skill.name, skill]));
}

export const notInLibrary = (name: string): Failure =>
  new Failure("not_found", `The library has no skill "${name}". list_skills shows what it has.`);

export async function librarySkill(store: Store, name: string): Promise<LibrarySkill> {
  const skill = (await lookUp(store, [name])).get(name);
  if (!skill) throw notInLibrary(name);
  return skill;
}

const texts = z.array(z.string());

export const bundleView = z.object({
  name: z.string(),
  description: z.string(),
  argument_hint: z.string().nullable(),
  automation: z.string().nullable(),
  user_invocable: z.boolean(),
  model_invocable: z.boolean(),
  requires: z.object({ packages: texts, binaries: texts, env: texts }),
  allowed_tools: texts,
  multi_file: z.boolean(),
  file_count: z.int(),
  size_bytes: z.int(),
  version: z.string(),
});

export const skillView = bundleView.extend({
  path: z.string(),
  source: z.string(),
  shadowed_by: z.string().nullable().describe("The source whose skill of this name is used instead"),
});

export function describeBundle({
  name,
  traits,
  fileCount,
  size,
  version,
}: Bundle): z.input<typeof bundleView> {
  return { name, ...traits, multi_file: fileCount > 1, file_count: fileCount, size_bytes: size, version };
}

export function describeSkill(skill: LibrarySkill): z.input<typeof skillView> {
  return { ...describeBundle(skill), path: skill.path, source: skill.source, shadowed_by: skill.shadowedBy };
}
