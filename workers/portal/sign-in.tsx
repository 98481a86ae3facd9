import { Hono } from "hono";
import { canSendMail } from "../../core/mail/send.ts";
import {
  codeRequest,
  endVisit,
  redeemTicket,
  spentTicket,
  startVisit,
  visitorOf,
} from "../../core/portal/sessions.ts";
import { PORTAL_PATH } from "../../core/protocol/paths.ts";
import { requestCode, verifyCode } from "../../core/sign-in/codes.ts";
import { isOffered } from "../../core/sign-in/methods.ts";
import { throttle } from "../../core/sign-in/throttle.ts";
import { goTo, show, submit } from "../console/handlers.ts";
import { render } from "../console/render.tsx";
import { CodePage, EmailForm } from "../console/sign-in/pages.tsx";
import { textOf } from "../console/sign-in/routes.tsx";
import { Bare } from "../console/ui/document.tsx";
import { Action } from "../console/ui/form.tsx";
import { withQuery } from "../console/visit.ts";
import { type Portal, type PortalVisit, portalCookie, SIGN_IN } from "./visitor.ts";

/** Where the visitor was headed, if that is a part of the workspace page. */
function nextPage({ req }: PortalVisit): string {
  const next = URL.parse(req.query("next") ?? "", req.url)?.pathname;
  return next?.startsWith(`${PORTAL_PATH}/agents/`) ? next : PORTAL_PATH;
}

function signInPage(visit: PortalVisit) {
  const { platform } = visit.env;
  const codes = isOffered(platform.settings, "email") && canSendMail(platform);
  const lead = codes
    ? "Use the address that an agent was shared with. You need no account."
    : "Email codes are not offered here. Ask whoever shared an agent with you for a login link.";
  return (
    <Bare title="Sign in to your agents" lead={lead}>
      {codes && <EmailForm at={SIGN_IN} />}
      <a href={withQuery("/sign-in", { next: nextPage(visit) })}>Sign in as a member</a>
    </Bare>
  );
}

const codePage = (visit: PortalVisit) => (
  <CodePage at={SIGN_IN} email={textOf(visit.var.rejection?.form, "email")} />
);

async function sendCode(visit: PortalVisit, form: FormData): Promise<Response> {
  const email = textOf(form, "email");
  await throttle(visit.env.platform, "request code", visit.req.header("cf-connecting-ip"));
  requestCode(visit.env.platform, codeRequest(email));
  return render(visit, <CodePage at={SIGN_IN} email={email} />);
}

async function checkCode(visit: PortalVisit, form: FormData): Promise<Response> {
  const { platform } = visit.env;
  await throttle(platform, "verify code", visit.req.header("cf-connecting-ip"));
  const email = await verifyCode(platform, {
    ...codeRequest(textOf(form, "email")),
    code: textOf(form, "code"),
  });
  portalCookie.write(visit, await startVisit(platform, email));
  return goTo(visit, nextPage(visit));
}

/** Opening a link spends nothing: a preview must not use it up, nor another site sign a browser in as someone else. */
async function ticketPage(visit: PortalVisit) {
  const ticket = visit.req.query("ticket") ?? "";
  const visitor = await visitorOf(visit.env.platform, "ticket", ticket);
  if (!visitor) throw spentTicket();
  return (
    <Bare title="Open your agents" lead={`This link signs you in as ${visitor.email}.`}>
      <Action action={`${PORTAL_PATH}/enter`} values={{ ticket }} label="Continue" look="primary" />
    </Bare>
  );
}

async function enter(visit: PortalVisit): Promise<Response> {
  await throttle(visit.env.platform, "login link", visit.req.header("cf-connecting-ip"));
  const ticket = textOf(await visit.req.formData().catch(() => undefined), "ticket");
  portalCookie.write(visit, await redeemTicket(visit.env.platform, ticket));
  return goTo(visit, PORTAL_PATH);
}

async function signOut(visit: PortalVisit): Promise<Response> {
  await endVisit(visit.env.platform, portalCookie.read(visit) ?? "");
  portalCookie.clear(visit);
  return goTo(visit, SIGN_IN, "You are signed out.");
}

export const signIn = new Hono<Portal>()
  .on("GET", ["/sign-in", "/sign-in/email", "/sign-in/code"], show(signInPage))
  .post("/sign-in/email", submit(signInPage, sendCode))
  .post("/sign-in/code", submit(codePage, checkCode))
  .get("/enter", show(ticketPage))
  .post("/enter", enter)
  .post("/sign-out", signOut);
