import { eq, type SQL, sql } from "drizzle-orm";
import {
  type Grant,
  groupMembers,
  groups,
  OPERATOR_WORKSPACE,
  users,
  workspaces,
} from "../../schema/access.ts";
import { type Caller, PATCHBAY, ranksAtLeast } from "../calls/caller.ts";
import type { Author } from "../calls/commit.ts";
import type { Platform } from "../platform.ts";
import type { Database } from "../storage/database.ts";
import { workspaceStore } from "../storage/store.ts";

export const EVERY_MEMBER: Grant = { serverId: PATCHBAY.id, group: "write", tools: [] };

const groupGrants = sql`(
  select json_group_array(json(${groups.grants})) from ${groupMembers}
  join ${groups} on ${groups.id} = ${groupMembers.groupId} where ${groupMembers.userId} = ${users.id}
)`.mapWith((lists: string) => (JSON.parse(lists) as Grant[][]).flat());

/** The query for people's standings in workspaces, still without its condition on the people. */
export function selectPeople(database: Database, inWorkspace: SQL | undefined) {
  return database
    .select({ user: users, workspace: workspaces, groupGrants })
    .from(users)
    .innerJoin(workspaces, inWorkspace);
}

/** The query for a person's standing in a workspace. Either id can be a subquery, so that a token takes one read. */
export function selectPerson(database: Database, userId: string | SQL, workspaceId: string | SQL) {
  return selectPeople(database, eq(workspaces.id, workspaceId)).where(eq(users.id, userId));
}

export type Person = Awaited<ReturnType<typeof selectPerson>>[number];

export function displayName({ id, email, name }: Person["user"]): string {
  return email ?? name ?? id;
}

/** All that a person holds in a workspace. Outside their own, only an instance admin holds anything. */
export function callerOf(
  { user, workspace, groupGrants }: Person,
  signedInWith: Caller["signedInWith"] = "key",
): Caller | undefined {
  const admin = ranksAtLeast(user.role, "admin");
  const operator = admin && user.workspaceId === OPERATOR_WORKSPACE;
  const atHome = user.workspaceId === workspace.id;
  if (!atHome && !operator) return undefined;
  return {
    id: user.id,
    workspace: { id: workspace.id, name: workspace.name },
    user: { id: user.id, name: displayName(user) },
    key: null,
    signedInWith,
    role: atHome ? user.role : "owner",
    instanceAdmin: operator && atHome,
    toolsOnly: false,
    layers: admin ? [] : [[EVERY_MEMBER, ...user.grants, ...groupGrants]],
    expiresAt: null,
  };
}

export function authorOf(platform: Platform, caller: Caller): Author {
  return { platform, caller, store: workspaceStore(platform, caller.workspace.id) };
}
