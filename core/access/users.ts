import { and, eq, ne } from "drizzle-orm";
import { z } from "zod";
import { ROLES, users } from "../../schema/access.ts";
import { type Role, ranksAtLeast } from "../calls/caller.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { label, timestamp, toTimestamp } from "../calls/fields.ts";
import { Failure, invalidField } from "../failure.ts";
import { newId } from "../ids.ts";
import type { Guard } from "../storage/guard.ts";
import { grantList, grantWriter, resolveGrants } from "./grants.ts";
import { groupIdsOf, groupNames, readMemberships, setGroups } from "./memberships.ts";

export type User = typeof users.$inferSelect;
type UserView = z.input<typeof userView>;

export const emailAddress = z.string().trim().toLowerCase().max(254).pipe(z.email("Give an email address"));
export const role = z.enum(ROLES);

export const newUser = z.object({
  email: emailAddress,
  name: label.optional(),
  role: role.default("member"),
  grants: grantList.default([]),
  groups: groupNames.default([]),
});

export const userView = z.object({
  id: z.string(),
  email: z.string().nullable(),
  name: z.string().nullable(),
  role,
  grants: z
    .array(z.string())
    .describe("What a member holds beside their groups. Admins and owners hold everything"),
  groups: z.array(z.string()),
  created_at: timestamp,
  invited_at: timestamp.nullable(),
  signed_in_at: timestamp.nullable().describe("The last time. Null until they have signed in"),
});

export async function describeUsers(context: Context, people: User[]): Promise<UserView[]> {
  const ids = people.map(({ id }) => id);
  const [write, memberships] = await Promise.all([
    grantWriter(context),
    readMemberships(context, "userId", ids),
  ]);
  return people.map((user) => ({
    id: user.id,
    email: user.email,
    name: user.name,
    role: user.role,
    grants: write(user.grants),
    groups: memberships.filter(({ userId }) => userId === user.id).map(({ name }) => name),
    created_at: toTimestamp(user.createdAt),
    invited_at: toTimestamp(user.invitedAt),
    signed_in_at: toTimestamp(user.signedInAt),
  }));
}

export async function describeUser(context: Context, user: User): Promise<UserView> {
  return (await describeUsers(context, [user]))[0] as UserView;
}

export function checkRank({ caller }: Context, role: Role): void {
  if (!ranksAtLeast(caller.role, role))
    throw new Failure("access_denied", "Only an owner may make or change an owner.");
}

const noSuchUser = (id: string): Failure => new Failure("not_found", `There is no user with the id "${id}".`);

export async function findUser({ store }: Context, { user_id }: { user_id: string }): Promise<User> {
  const user = await store.select(users, eq(users.id, user_id)).get();
  if (!user) throw noSuchUser(user_id);
  return user;
}

export function userExists({ store }: Context, id: string): Guard {
  return store.has(users, eq(users.id, id), noSuchUser(id));
}

export function emailIsFree({ store }: Context, email: string, id: string): Guard {
  const taken = invalidField("email", `${email} is already in this workspace.`, "conflict");
  return store.lacks(users, and(eq(users.email, email), ne(users.id, id)), taken);
}

export async function addUser(context: Context, input: z.output<typeof newUser>): Promise<User> {
  const { email, name, role, grants, groups } = input;
  checkRank(context, role);
  const id = newId();
  const row = { id, email, name, role, grants: await resolveGrants(context, grants), createdAt: Date.now() };
  const joins = setGroups(context, id, await groupIdsOf(context, groups), "admin");
  const [[user]] = await commit(context, {
    guards: [emailIsFree(context, email, id)],
    writes: [context.store.insert(users, row).returning(), ...joins],
    event: { action: "user.created", target: email, details: { role, grants, groups } },
  });
  return user as User;
}
