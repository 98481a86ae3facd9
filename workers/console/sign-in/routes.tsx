import { Hono } from "hono";
import { isAdminKey } from "../../../core/access/recognise-key.ts";
import { invalidField } from "../../../core/failure.ts";
import { requestCode, verifyCode } from "../../../core/sign-in/codes.ts";
import type { Proof } from "../../../core/sign-in/methods.ts";
import { endSession, startSession } from "../../../core/sign-in/sessions.ts";
import { membershipsOf, standingIn, standingsOf } from "../../../core/sign-in/standings.ts";
import { throttle } from "../../../core/sign-in/throttle.ts";
import { errorPage } from "../error-page.tsx";
import { goTo, show, submit } from "../handlers.ts";
import { ownFormsOnly, render } from "../render.tsx";
import { browserContext, currentSession, sessionCookie, signedIn } from "../session.ts";
import { type Console, type Visit, withQuery } from "../visit.ts";
import { arrive, nextPage } from "./arrive.ts";
import { AdminKeyPage, CodePage, SignInPage, WorkspacePage } from "./pages.tsx";
import { leaveForProvider, returnFromProvider, SSO_CALLBACK } from "./sso.ts";

const purpose = "sign in to Patchbay";

export const textOf = (form: FormData | undefined, name: string): string =>
  String(form?.get(name) ?? "").trim();

async function enter(visit: Visit, proof: Proof): Promise<Response> {
  return arrive(visit, proof, await membershipsOf(visit.env.platform, proof));
}

async function sendCode(visit: Visit, form: FormData): Promise<Response> {
  const email = textOf(form, "email");
  await throttle(visit.env.platform, "request code", visit.req.header("cf-connecting-ip"));
  requestCode(visit.env.platform, { email, purpose });
  return render(visit, <CodePage email={email} />);
}

async function checkCode(visit: Visit, form: FormData): Promise<Response> {
  await throttle(visit.env.platform, "verify code", visit.req.header("cf-connecting-ip"));
  const typed = { email: textOf(form, "email"), code: textOf(form, "code"), purpose };
  return enter(visit, { method: "email", email: await verifyCode(visit.env.platform, typed) });
}

async function checkAdminKey(visit: Visit, form: FormData): Promise<Response> {
  await throttle(visit.env.platform, "admin key", visit.req.header("cf-connecting-ip"));
  if (!isAdminKey(visit.env.platform, textOf(form, "key")))
    throw invalidField("key", "This is not the admin key.");
  return enter(visit, { method: "admin-key", email: null });
}

async function workspacePage(visit: Visit) {
  const choices = await standingsOf(visit.env.platform, await currentSession(visit));
  const suggested = choices.find(({ workspace }) => workspace.name === visit.req.query("workspace"));
  return <WorkspacePage choices={choices} current={suggested ?? visit.var.context.caller} />;
}

async function switchWorkspace(visit: Visit, form: FormData): Promise<Response> {
  const { platform } = visit.env;
  const session = await currentSession(visit);
  const chosen = standingIn(await standingsOf(platform, session), form.get("workspace") ?? undefined);
  if (chosen.workspace.id !== session.workspaceId) {
    sessionCookie.write(visit, await startSession(platform, chosen, session));
    await endSession(platform, session, { revokes: false });
  }
  return goTo(visit, nextPage(visit).href);
}

async function signOut(visit: Visit): Promise<Response> {
  if (await browserContext(visit))
    await endSession(visit.env.platform, await currentSession(visit), { revokes: true });
  sessionCookie.clear(visit);
  return goTo(visit, withQuery("/sign-in", { next: visit.req.query("next") }), "You are signed out.");
}

const signInPage = () => <SignInPage />;
const codePage = (visit: Visit) => <CodePage email={textOf(visit.var.rejection?.form, "email")} />;
const adminKeyPage = () => <AdminKeyPage />;

export const signIn = new Hono<Console>()
  .use("/sign-in/*", ownFormsOnly)
  .get("/sign-in", show(signInPage))
  .on("GET", ["/sign-in/email", "/sign-in/code"], show(signInPage))
  .post("/sign-in/email", submit(signInPage, sendCode))
  .post("/sign-in/code", submit(codePage, checkCode))
  .get("/sign-in/key", show(adminKeyPage))
  .post("/sign-in/key", submit(adminKeyPage, checkAdminKey))
  .get("/sign-in/sso", leaveForProvider)
  .get(SSO_CALLBACK, returnFromProvider)
  .use("/sign-in/workspace", signedIn)
  .get("/sign-in/workspace", show(workspacePage))
  .post("/sign-in/workspace", submit(workspacePage, switchWorkspace))
  .post("/sign-out", ownFormsOnly, signOut)
  .onError(errorPage);
