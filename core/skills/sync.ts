import { eq } from "drizzle-orm";
import { type skillSources, skills } from "../../schema/skills.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { download, resolveRef } from "../folders/repository.ts";
import type { Query } from "../storage/database.ts";
import { type Bundle, storeSkills } from "./bundle.ts";
import { skillsIn } from "./discover.ts";

export type Source = Omit<typeof skillSources.$inferSelect, "workspaceId">;

function refOf({ branch, tag }: Source): string {
  if (tag) return `tags/${tag}`;
  return branch ? `heads/${branch}` : "HEAD";
}

/** Reads a source's repository. Returns the source as it then stands, and the writes that replace its skills. */
export async function readSource(
  context: Context,
  source: Source,
): Promise<{ synced: Source; writes: Query[] }> {
  const { store } = context;
  const commitSha = await resolveRef(context, source, refOf(source));
  const synced = { ...source, commitSha, syncedAt: Date.now(), error: null };
  if (commitSha === source.commitSha) return { synced, writes: [] };
  if (source.tag && source.commitSha) {
    throw new Failure(
      "moved_tag",
      `The tag ${source.tag} has moved from ${source.commitSha} to ${commitSha}. If you trust that, remove the source and add it again.`,
    );
  }

  const { found, warnings } = skillsIn(await download(context, source, commitSha));
  if (found.length === 0) {
    const reason = warnings[0] ?? "A skill is a folder with a SKILL.md.";
    throw new Failure("invalid_input", `${source.repository} has no usable skill. ${reason}`);
  }
  const ofSource = eq(skills.sourceId, source.id);
  const known = await store.select(skills, ofSource);
  const bundles = await storeSkills(context, found, known);
  const inserts = found.map(({ path }, index) =>
    store.insert(skills, { ...(bundles[index] as Bundle), path, sourceId: source.id }),
  );
  return { synced: { ...synced, warnings }, writes: [store.delete(skills, ofSource), ...inserts] };
}
