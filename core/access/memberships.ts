import { and, eq, not, sql } from "drizzle-orm";
import { z } from "zod";
import { groupMembers, groups } from "../../schema/access.ts";
import type { Author } from "../calls/commit.ts";
import { label } from "../calls/fields.ts";
import { invalidField } from "../failure.ts";
import { among, everyWorkspace, type Query } from "../storage/database.ts";

type Source = typeof groupMembers.$inferSelect.source;

export const groupNames = z.array(label).max(200).describe("The names of the person's groups");

export function groupsNamed({ store }: Author, names: string[]) {
  return store.select(groups, among(groups.name, names));
}

export async function groupIdsOf(author: Author, names: string[]): Promise<string[]> {
  const found = names.length > 0 ? await groupsNamed(author, names) : [];
  const missing = names.find((name) => !found.some((group) => group.name === name));
  if (missing) throw invalidField("groups", `There is no group "${missing}".`);
  return found.map(({ id }) => id);
}

/** The writes that put a person in just these groups. Single sign-on leaves what an admin added. */
export function setGroups(author: Author, userId: string, groupIds: string[], source: Source): Query[] {
  const { platform, caller, store } = author;
  const others = and(
    eq(groupMembers.userId, userId),
    not(among(groupMembers.groupId, groupIds)),
    source === "sso" ? eq(groupMembers.source, source) : undefined,
  );
  const chosen = sql`select ${groups.workspaceId}, ${groups.id}, ${userId}, ${source} from ${groups}
    where ${groups.workspaceId} = ${caller.workspace.id} and ${among(groups.id, groupIds)}`;
  return [
    store.delete(groupMembers, others),
    everyWorkspace(platform).insert(groupMembers).select(chosen).onConflictDoNothing(),
  ];
}

/** The memberships of some people or some groups, by the groups' names. */
export function readMemberships({ store }: Author, of: "userId" | "groupId", ids: string[]) {
  return store
    .select(groupMembers, among(groupMembers[of], ids))
    .innerJoin(groups, eq(groups.id, groupMembers.groupId))
    .orderBy(groups.name)
    .then((rows) => rows.map(({ group_members, groups }) => ({ ...group_members, name: groups.name })));
}
