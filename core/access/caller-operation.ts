import { z } from "zod";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { grantWriter } from "./grants.ts";
import { readMemberships } from "./memberships.ts";
import { role } from "./users.ts";

const named = z.object({ id: z.string(), name: z.string() });

export const describeCaller = operation({
  name: "describe_caller",
  description: "Say who you are to Patchbay, how you signed in and what you hold.",
  access: "member",
  group: "read",
  route: "GET /api/users/me",
  input: z.object({}),
  output: z.object({
    user: named,
    workspace: named,
    role,
    instance_admin: z.boolean(),
    signed_in_with: z.enum(["key", "oauth", "browser"]),
    key: named.nullable(),
    read_only: z.boolean(),
    groups: z.array(z.string()),
    grants: z.array(z.string()).nullable().describe("Your own and your groups'. Null means every server"),
    expires_at: timestamp.nullable(),
  }),
  async handler(context) {
    const { user, workspace, role, key, layers, ...caller } = context.caller;
    const [write, memberships] = await Promise.all([
      grantWriter(context),
      readMemberships(context, "userId", [user.id]),
    ]);
    const held = layers.at(-1);
    return {
      user,
      workspace,
      role,
      instance_admin: caller.instanceAdmin,
      signed_in_with: caller.signedInWith,
      key,
      read_only: caller.readOnly ?? false,
      groups: memberships.map(({ name }) => name),
      grants: held ? [...new Set(write(held))] : null,
      expires_at: toTimestamp(caller.expiresAt),
    };
  },
});
