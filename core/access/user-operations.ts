import { and, eq, gt, ne } from "drizzle-orm";
import { z } from "zod";
import { FIRST_ADMIN, OPERATOR_WORKSPACE, ROLES, users } from "../../schema/access.ts";
import { type Role, ranksAtLeast } from "../calls/caller.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { DONE, done, label, nextCursor, pageOf, paging, timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import { newId } from "../ids.ts";
import type { Guard } from "../storage/guard.ts";
import { grantList, grantWriter, resolveGrants } from "./grants.ts";
import { displayName } from "./person.ts";

type User = typeof users.$inferSelect;

export const emailAddress = z.string().trim().toLowerCase().max(254).pipe(z.email("Give an email address"));
const role = z.enum(ROLES);
const identified = z.object({ user_id: z.string() });

const userView = z.object({
  id: z.string(),
  email: z.string().nullable(),
  name: z.string().nullable(),
  role,
  grants: z.array(z.string()).describe("What a member holds. Admins and owners hold everything"),
  created_at: timestamp,
});

async function describer(context: Context): Promise<(user: User) => z.input<typeof userView>> {
  const write = await grantWriter(context);
  return ({ id, email, name, role, grants, createdAt }) => ({
    id,
    email,
    name,
    role,
    grants: write(grants),
    created_at: toTimestamp(createdAt),
  });
}

function checkRank({ caller }: Context, role: Role): void {
  if (!ranksAtLeast(caller.role, role))
    throw new Failure("access_denied", "Only an owner may make or change an owner.");
}

const noSuchUser = (id: string): Failure => new Failure("not_found", `There is no user with the id "${id}".`);

async function changeableUser(context: Context, { user_id }: { user_id: string }): Promise<User> {
  const user = await context.store.select(users, eq(users.id, user_id)).get();
  if (!user) throw noSuchUser(user_id);
  checkRank(context, user.role);
  return user;
}

function emailIsFree({ store }: Context, email: string, id: string): Guard {
  const taken = invalidField("email", `${email} is already in this workspace.`, "conflict");
  return store.lacks(users, and(eq(users.email, email), ne(users.id, id)), taken);
}

/** What must hold for someone to stop being what they are. */
function stepDown({ store }: Context, user: User): Guard[] {
  if (user.id === FIRST_ADMIN) {
    throw new Failure(
      "conflict",
      "The first admin stays an owner, because PATCHBAY_ADMIN_KEY speaks for them.",
    );
  }
  const last = new Failure(
    "conflict",
    "This is the workspace's only owner. Make someone else an owner first.",
  );
  return user.role === "owner"
    ? [store.has(users, and(eq(users.role, "owner"), ne(users.id, user.id)), last)]
    : [];
}

/** An instance admin can hold keys in any workspace, so a change to one outdates them all. */
const revokesAccessOf = (user: User) =>
  ({ outdates: "access", revokes: true, everywhere: user.workspaceId === OPERATOR_WORKSPACE }) as const;

export const createUser = operation({
  name: "create_user",
  description: "Add a person to the workspace.",
  access: "admin",
  group: "write",
  route: "POST /api/users",
  creates: true,
  input: z.object({
    email: emailAddress,
    name: label.optional(),
    role: role.default("member"),
    grants: grantList.default([]),
  }),
  output: userView,
  async handler(context, { email, name, role, grants }) {
    checkRank(context, role);
    const row = {
      id: newId(),
      email,
      name,
      role,
      grants: await resolveGrants(context, grants),
      createdAt: Date.now(),
    };
    const [[user]] = await commit(context, {
      guards: [emailIsFree(context, email, row.id)],
      writes: [context.store.insert(users, row).returning()],
      event: { action: "user.created", target: email, details: { role, grants } },
    });
    return (await describer(context))(user as User);
  },
});

export const listUsers = operation({
  name: "list_users",
  description: "List the people in the workspace.",
  access: "admin",
  group: "read",
  route: "GET /api/users",
  input: z.object(paging),
  output: z.object({ users: z.array(userView), next_cursor: nextCursor }),
  async handler(context, { limit, cursor = "" }) {
    const query = context.store.select(users, gt(users.id, cursor)).orderBy(users.id);
    const { rows, next_cursor } = pageOf(await query.limit(limit + 1), limit, ({ id }) => id);
    return { users: rows.map(await describer(context)), next_cursor };
  },
});

export const editUser = operation({
  name: "edit_user",
  description: "Change a person's address, name, role or grants. Their keys follow at once.",
  access: "admin",
  group: "write",
  route: "PATCH /api/users/:user_id",
  input: identified.extend({
    email: emailAddress.optional(),
    name: label.nullish(),
    role: role.optional(),
    grants: grantList.optional(),
  }),
  output: userView,
  target: changeableUser,
  async handler(context, { user_id: id, ...changes }, user) {
    const { store } = context;
    const { email, role = user.role } = changes;
    if (Object.keys(changes).length === 0)
      throw new Failure("invalid_input", "Give at least one field to change.");
    checkRank(context, role);
    const grants = changes.grants && (await resolveGrants(context, changes.grants));
    const [[changed]] = await commit(context, {
      guards: [
        store.has(users, eq(users.id, id), noSuchUser(id)),
        ...(email ? [emailIsFree(context, email, id)] : []),
        ...(role === user.role ? [] : stepDown(context, user)),
      ],
      writes: [store.update(users, eq(users.id, id), { ...changes, grants }).returning()],
      ...revokesAccessOf(user),
      event: { action: "user.edited", target: displayName(user), details: changes },
    });
    return (await describer(context))(changed as User);
  },
});

export const removeUser = operation({
  name: "remove_user",
  description: "Remove a person, and with them their keys. Their calls stay in the audit.",
  access: "admin",
  group: "write",
  route: "DELETE /api/users/:user_id",
  input: identified,
  output: done,
  target: changeableUser,
  async handler(context, _input, user) {
    await commit(context, {
      guards: stepDown(context, user),
      writes: [context.store.delete(users, eq(users.id, user.id))],
      ...revokesAccessOf(user),
      event: { action: "user.removed", target: displayName(user) },
    });
    return DONE;
  },
});

export const userOperations = [createUser, listUsers, editUser, removeUser];
