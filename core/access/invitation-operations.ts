import { eq } from "drizzle-orm";
import { z } from "zod";
import { users } from "../../schema/access.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { operation } from "../calls/operation.ts";
import { Failure, toFailure } from "../failure.ts";
import { publicUrl } from "../instance/address.ts";
import { sendMail } from "../mail/send.ts";
import { addUser, describeUser, findUser, newUser, type User, userView } from "./users.ts";

/** The mail holds no secret: the person proves their address when they sign in, so it is safe to forward or lose. */
async function invite(context: Context, user: User): Promise<User> {
  const { platform, caller, store } = context;
  const { email } = user;
  if (!email) throw new Failure("conflict", "This person has no email address yet. Give them one first.");
  const origin = await publicUrl(platform, context.origin);
  await sendMail(platform, {
    to: email,
    subject: `You are invited to ${caller.workspace.name} on Patchbay`,
    text: [
      `${caller.user.name} has added you to the workspace "${caller.workspace.name}" on Patchbay, which brings your team's tools to your AI clients.`,
      `Add this address as an MCP server in your client, and sign in as ${email} when it asks:`,
      `${origin}/mcp`,
      `To see your tools and connect your own accounts, sign in at ${origin}/sign-in`,
    ].join("\n\n"),
  });
  const [[invited = user]] = await commit(context, {
    writes: [store.update(users, eq(users.id, user.id), { invitedAt: Date.now() }).returning()],
    event: { action: "user.invited", target: email },
  });
  return invited;
}

export const inviteUser = operation({
  name: "invite_user",
  description:
    "Add a person to the workspace and mail them how to sign in. They are added even if the mail fails. To withdraw an invitation, remove the person.",
  access: "admin",
  group: "write",
  route: "POST /api/invitations",
  creates: true,
  input: newUser,
  output: userView.extend({ mail_error: z.string().nullable().describe("Why no mail was sent") }),
  async handler(context, input) {
    const added = await addUser(context, input);
    const { user, mail_error } = await invite(context, added).then(
      (user) => ({ user, mail_error: null }),
      (error) => ({ user: added, mail_error: toFailure(error).message }),
    );
    return { ...(await describeUser(context, user)), mail_error };
  },
});

export const resendInvitation = operation({
  name: "resend_invitation",
  description: "Mail a person of the workspace how to sign in.",
  access: "admin",
  group: "write",
  route: "POST /api/users/:user_id/invitation",
  input: z.object({ user_id: z.string() }),
  output: userView,
  target: findUser,
  handler: async (context, _input, user) => describeUser(context, await invite(context, user)),
});

export const invitationOperations = [inviteUser, resendInvitation];
