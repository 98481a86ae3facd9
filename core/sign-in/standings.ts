import { eq, ne } from "drizzle-orm";
import { FIRST_ADMIN, OPERATOR_WORKSPACE, users, workspaces } from "../../schema/access.ts";
import { callerOf, selectPeople } from "../access/person.ts";
import type { Caller } from "../calls/caller.ts";
import { invalidField } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { everyWorkspace } from "../storage/database.ts";
import type { Proof } from "./methods.ts";

const MAX_WORKSPACES = 1000;

/** Who a proof makes someone, in each workspace that lists them, the longest-standing first. */
export async function membershipsOf(platform: Platform, { email }: Pick<Proof, "email">): Promise<Caller[]> {
  const people = await selectPeople(everyWorkspace(platform), eq(workspaces.id, users.workspaceId))
    .where(email === null ? eq(users.id, FIRST_ADMIN) : eq(users.email, email))
    .orderBy(users.createdAt)
    .limit(MAX_WORKSPACES);
  return people.flatMap((person) => callerOf(person, "browser") ?? []);
}

/** The same, followed for an instance admin by every other workspace. */
export async function standingsOf(platform: Platform, proof: Proof): Promise<Caller[]> {
  const own = await membershipsOf(platform, proof);
  const operator = own.find(({ instanceAdmin }) => instanceAdmin);
  if (!operator) return own;
  const others = await selectPeople(everyWorkspace(platform), ne(workspaces.id, OPERATOR_WORKSPACE))
    .where(eq(users.id, operator.user.id))
    .orderBy(workspaces.name)
    .limit(MAX_WORKSPACES);
  const visited = others.filter(
    ({ workspace }) => !own.some((caller) => caller.workspace.id === workspace.id),
  );
  return [...own, ...visited.flatMap((person) => callerOf(person, "browser") ?? [])];
}

/** The standing in the workspace that someone chose. With one alone, there is nothing to choose. */
export function standingIn(standings: Caller[], name: unknown): Caller {
  const implied = name === undefined && standings.length === 1;
  const chosen = standings.find(({ workspace }) => implied || workspace.name === name);
  if (!chosen) throw invalidField("workspace", "Choose one of your workspaces.", "access_denied");
  return chosen;
}
