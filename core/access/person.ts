import { eq, type SQL } from "drizzle-orm";
import { type Grant, OPERATOR_WORKSPACE, users, workspaces } from "../../schema/access.ts";
import { type Caller, PATCHBAY, ranksAtLeast } from "../calls/caller.ts";
import type { Database } from "../storage/database.ts";

const EVERY_MEMBER: Grant = { serverId: PATCHBAY.id, group: "write", tools: [] };

/** The query for a person's standing in a workspace. Either id can be a subquery, so that a token takes one read. */
export function selectPerson(database: Database, userId: string | SQL, workspaceId: string | SQL) {
  return database
    .select({ user: users, workspace: workspaces })
    .from(users)
    .innerJoin(workspaces, eq(workspaces.id, workspaceId))
    .where(eq(users.id, userId));
}

export type Person = Awaited<ReturnType<typeof selectPerson>>[number];

export function displayName({ id, email, name }: Person["user"]): string {
  return email ?? name ?? id;
}

/** All that a person holds in a workspace. Outside their own, only an instance admin holds anything. */
export function callerOf({ user, workspace }: Person): Caller | undefined {
  const admin = ranksAtLeast(user.role, "admin");
  const operator = admin && user.workspaceId === OPERATOR_WORKSPACE;
  const atHome = user.workspaceId === workspace.id;
  if (!atHome && !operator) return undefined;
  return {
    id: user.id,
    workspace: { id: workspace.id, name: workspace.name },
    user: { id: user.id, name: displayName(user) },
    key: null,
    role: atHome ? user.role : "owner",
    instanceAdmin: operator && atHome,
    toolsOnly: false,
    layers: admin ? [] : [[EVERY_MEMBER, ...user.grants]],
    expiresAt: null,
  };
}
