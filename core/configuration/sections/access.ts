import { eq, isNotNull } from "drizzle-orm";
import { z } from "zod";
import { groupMembers, groups, users } from "../../../schema/access.ts";
import { grantList, grantWriter } from "../../access/grants.ts";
import {
  addGroupMember,
  createGroup,
  editGroup,
  removeGroup,
  removeGroupMember,
} from "../../access/group-operations.ts";
import { groupIdsOf } from "../../access/memberships.ts";
import { createUser, editUser, removeUser } from "../../access/user-operations.ts";
import { emailAddress } from "../../access/users.ts";
import type { Context } from "../../calls/context.ts";
import { label, prose } from "../../calls/fields.ts";
import { runOperation } from "../../calls/perform.ts";
import { mustExist, prepareGrants } from "../references.ts";
import { section } from "../section.ts";

async function personId({ store }: Context, email: string): Promise<{ user_id?: string }> {
  return { user_id: (await store.select(users, eq(users.email, email)).get())?.id };
}

async function groupId(context: Context, name: string): Promise<{ group_id?: string }> {
  return { group_id: (await groupIdsOf(context, [name]))[0] };
}

/** The memberships that admins gave. Those from single sign-on are the identity provider's to keep. */
async function readMembers({ store }: Context): Promise<{ group: string; email: string }[]> {
  const rows = await store
    .pick({ group: groupMembers.groupId, email: users.email }, users, eq(groupMembers.source, "admin"))
    .innerJoin(groupMembers, eq(groupMembers.userId, users.id));
  return rows.flatMap(({ group, email }) => (email ? { group, email } : []));
}

const emailsIn = (members: { group: string; email: string }[], id?: string): string[] =>
  members.flatMap(({ group, email }) => (group === id ? email : [])).sort();

async function setMembers(context: Context, name: string, wanted: string[]): Promise<void> {
  const group = await groupId(context, name);
  const [present, listed] = [new Set(emailsIn(await readMembers(context), group.group_id)), new Set(wanted)];
  const change = (operation: typeof addGroupMember, emails: Set<string>) =>
    [...emails].map(async (email) =>
      runOperation(context, operation, { ...group, ...(await personId(context, email)) }),
    );
  await Promise.all([
    ...change(addGroupMember, listed.difference(present)),
    ...change(removeGroupMember, present.difference(listed)),
  ]);
}

export const peopleSection = section({
  name: "people",
  noun: "person",
  key: "email",
  granting: ["grants"],
  entry: z.object({ email: emailAddress, grants: grantList.default([]) }),
  async read(context) {
    const write = await grantWriter(context);
    const people = await context.store.select(users, isNotNull(users.email));
    return people.map(({ email, grants }) => ({ email, grants: write(grants) }));
  },
  mapGrants: (person, rewrite) => ({ ...person, grants: person.grants.map(rewrite) }),
  prepare: async (outlook, person, before) => ({
    ...person,
    grants: await prepareGrants(outlook, person.grants, before?.grants),
  }),
  create: (context, person) => runOperation(context, createUser, person),
  update: async (context, { email, grants }) =>
    runOperation(context, editUser, { ...(await personId(context, email)), grants }),
  remove: async (context, email) => runOperation(context, removeUser, await personId(context, email)),
  // People also arrive by invitation and single sign-on, and own keys and agents.
  pruned: (person) => ({ ...person, grants: [] }),
});

export const groupSection = section({
  name: "groups",
  noun: "group",
  key: "name",
  granting: ["grants", "members"],
  entry: z.object({
    name: label,
    description: prose.nullable().default(null),
    grants: grantList.default([]),
    members: z.array(emailAddress).default([]).describe("Beside those whom single sign-on adds"),
  }),
  async read(context) {
    const [write, members] = await Promise.all([grantWriter(context), readMembers(context)]);
    return (await context.store.select(groups)).map((group) => ({
      ...group,
      grants: write(group.grants),
      members: emailsIn(members, group.id),
    }));
  },
  mapGrants: (group, rewrite) => ({ ...group, grants: group.grants.map(rewrite) }),
  async prepare(outlook, group, before) {
    for (const [index, email] of group.members.entries())
      mustExist(outlook, "people", email, `members.${index}`);
    const grants = await prepareGrants(outlook, group.grants, before?.grants);
    return { ...group, grants, members: [...new Set(group.members)].sort() };
  },
  async create(context, { name, description, grants, members }) {
    await runOperation(context, createGroup, { name, description: description ?? undefined, grants });
    await setMembers(context, name, members);
  },
  async update(context, { name }, { members, ...changed }) {
    if (Object.keys(changed).length > 0)
      await runOperation(context, editGroup, { ...(await groupId(context, name)), ...changed });
    if (members) await setMembers(context, name, members);
  },
  remove: async (context, name) => runOperation(context, removeGroup, await groupId(context, name)),
});
