import { and, eq, isNull, ne } from "drizzle-orm";
import { z } from "zod";
import { agentSkills, skills } from "../../schema/skills.ts";
import { releaseHeldBy } from "../blobs/release.ts";
import { commit } from "../calls/commit.ts";
import { DONE, done } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure } from "../failure.ts";
import { bundleOf, openSkill, parseUpload, skillUpload, storeSkill } from "./bundle.ts";
import { bundleView, describeBundle, describeSkill, libraryOf, librarySkill, skillView } from "./library.ts";
import { SKILL_FILE, skillName } from "./parse.ts";

const uploaded = (name: string) => and(isNull(skills.sourceId), eq(skills.name, name));

export const listSkills = operation({
  name: "list_skills",
  description: "List the skills in the workspace's library.",
  access: "member",
  group: "read",
  route: "GET /api/skills/library",
  tool: true,
  input: z.object({}),
  output: z.object({
    count: z.int(),
    skills: z.array(skillView),
    message: z.string().optional(),
    hint: z.string().optional(),
  }),
  async handler({ store }) {
    const library = (await libraryOf(store)).map(describeSkill);
    const advice = {
      message: "The library has no skills.",
      hint: "An admin can upload one, or add a Git repository, on the console's Skills page.",
    };
    return { count: library.length, skills: library, ...(library.length === 0 && advice) };
  },
});

export const getSkill = operation({
  name: "get_skill",
  description: "Read a skill of the library: its SKILL.md, and the names of its files.",
  access: "member",
  group: "read",
  route: "GET /api/skills/library/:skill_name",
  tool: true,
  input: z.object({ skill_name: skillName }),
  output: skillView.extend({ content: z.string(), files: z.array(z.string()) }),
  async handler(context, { skill_name }) {
    const skill = await librarySkill(context.store, skill_name);
    const folder = await openSkill(context, skill);
    const content = new TextDecoder().decode(folder.get(SKILL_FILE));
    return { ...describeSkill(skill), content, files: [...folder.keys()] };
  },
});

export const uploadSkill = operation({
  name: "upload_skill",
  description: "Add a skill to the library, or replace the uploaded one of the same name.",
  access: "admin",
  group: "write",
  route: "POST /api/skills/library",
  creates: true,
  takesFiles: true,
  input: skillUpload,
  output: bundleView,
  async handler(context, upload) {
    const { platform, store } = context;
    const bundle = await storeSkill(context, await parseUpload(upload));
    const { name, version } = bundle;
    const [replaced] = await commit(context, {
      writes: [
        store.delete(skills, uploaded(name)).returning(),
        store.insert(skills, { ...bundle, path: name }),
      ],
      event: { action: "skill.uploaded", target: name, details: { version } },
    });
    await releaseHeldBy(platform, replaced);
    return describeBundle(bundle);
  },
});

export const deleteSkill = operation({
  name: "delete_skill",
  description: "Delete an uploaded skill from the library. Agents that have it keep it.",
  access: "admin",
  group: "write",
  route: "DELETE /api/skills/library/:skill_name",
  input: z.object({ skill_name: skillName }),
  output: done,
  async handler(context, { skill_name: name }) {
    const { platform, store } = context;
    const missing = new Failure(
      "not_found",
      `No skill "${name}" was uploaded. One from a repository goes with its source.`,
    );
    const [deleted] = await commit(context, {
      guards: [store.has(skills, uploaded(name), missing)],
      writes: [store.delete(skills, uploaded(name)).returning()],
      event: { action: "skill.deleted", target: name },
    });
    await releaseHeldBy(platform, deleted);
    return DONE;
  },
});

export const rollOutSkill = operation({
  name: "roll_out_skill",
  description: "Give the library's version of a skill to every agent that was assigned another.",
  access: "admin",
  group: "write",
  route: "POST /api/skills/library/:skill_name/roll-out",
  input: z.object({ skill_name: skillName }),
  output: z.object({ agents_updated: z.int() }),
  async handler(context, { skill_name: name }) {
    const { store } = context;
    const bundle = bundleOf(await librarySkill(store, name));
    const { version } = bundle;
    const behind = and(
      eq(agentSkills.name, name),
      eq(agentSkills.own, false),
      ne(agentSkills.version, version),
    );
    const [updated] = await commit(context, {
      writes: [store.update(agentSkills, behind, bundle).returning({ id: agentSkills.agentId })],
      event: { action: "skill.rolled_out", target: name, details: { version } },
    });
    return { agents_updated: updated.length };
  },
});

export const libraryOperations = [listSkills, getSkill, uploadSkill, deleteSkill, rollOutSkill];
