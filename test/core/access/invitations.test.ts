import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { sendMail } from "../../../core/mail/send.ts";
import { openPlatform } from "../../../workers/platform.ts";
import { ORIGIN, ok } from "../../support/clients/rest.ts";
import { useMailbox } from "../../support/people.ts";
import { newWorkspace, unique } from "../../support/setup.ts";

test("an invitation adds the person and mails them the address for their client", async () => {
  const [team, mailbox] = await Promise.all([newWorkspace(), useMailbox()]);
  const email = `${unique("new")}@example.com`;

  const invited = await ok(team.post("/api/invitations", { email: ` ${email.toUpperCase()}` }));
  await ok(team.post(`/api/users/${invited.id}/invitation`));

  expect(invited).toMatchObject({
    email,
    invited_at: expect.any(String),
    signed_in_at: null,
    mail_error: null,
  });
  expect(mailbox.requests[0]).toMatchObject({
    url: { pathname: "/emails" },
    headers: { authorization: "Bearer re_test" },
  });
  const mail = { from: mailbox.settings.MAIL_FROM, text: expect.stringContaining(`${ORIGIN}/mcp\n`) };
  expect(mailbox.mailTo(email)).toMatchObject([mail, mail]);
});

test("when the mail is refused the person is still added, and the admin learns why", async () => {
  const team = await newWorkspace();
  await useMailbox(() => Response.json({ message: "The domain is not verified" }, { status: 403 }));

  const invited = await ok(team.post("/api/invitations", { email: `${unique("new")}@example.com` }));

  expect(invited).toMatchObject({ invited_at: null, mail_error: expect.stringContaining("not verified") });
  expect((await ok(team.get("/api/users"))).users).toHaveLength(1);
});

test("a deployment sends by its binding, and without one says what is missing", async () => {
  const deployed = { ...env, PATCHBAY_LOCAL: "", MAIL_FROM: "patchbay@example.com" };
  const mail = { to: "someone@example.com", subject: "Two\r\nlines", text: "Hello" };
  const send = vi.fn();

  await sendMail(openPlatform({ ...deployed, EMAIL: { send } }, {}), mail);

  expect(send).toHaveBeenCalledWith({ ...mail, subject: "Two lines", from: deployed.MAIL_FROM });
  await expect(sendMail(openPlatform(deployed, {}), mail)).rejects.toThrow("RESEND_API_KEY");
});
