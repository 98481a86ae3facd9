import { Hono } from "hono";
import { perform } from "../../core/calls/perform.ts";
import { finishFlow, takeFlow } from "../../core/connections/flow.ts";
import { connectServer, getConnection, setPersonalToken } from "../../core/connections/operations.ts";
import { Failure, toFailure } from "../../core/failure.ts";
import { publicUrl } from "../../core/instance/address.ts";
import { clientDocument } from "../../core/oauth-client/client.ts";
import { CALLBACK_PATH, CLIENT_DOCUMENT_PATH } from "../../core/oauth-client/paths.ts";
import { standingsOf } from "../../core/sign-in/standings.ts";
import { errorPage } from "../console/error-page.tsx";
import { goTo, inputOf, show, submit } from "../console/handlers.ts";
import { ownFormsOnly, render } from "../console/render.tsx";
import { browserContext, currentSession, signedIn } from "../console/session.ts";
import { type Console, type Visit, withQuery } from "../console/visit.ts";
import { ConnectPage, OutcomePage } from "./pages.tsx";

const PAGE = "/connect/:workspace/:name";

function accountAt({ req, var: { context } }: Visit) {
  const { workspace, name } = req.param();
  if (workspace === context.caller.workspace.name) return perform(context, getConnection, { name });
  throw new Failure(
    "not_found",
    `This link is for the workspace "${workspace}", which you are not in. Sign in with the address that was invited there, and open the link again.`,
  );
}

async function connectPage(visit: Visit): Promise<Response> {
  const workspace = visit.req.param("workspace");
  // A client can be signed in to another of a person's workspaces than their browser is.
  if (workspace !== visit.var.context.caller.workspace.name) {
    const standings = await standingsOf(visit.env.platform, await currentSession(visit));
    if (standings.some((standing) => standing.workspace.name === workspace))
      return goTo(visit, withQuery("/sign-in/workspace", { workspace, next: visit.req.path }));
  }
  const page = <ConnectPage account={await accountAt(visit)} action={visit.req.path} />;
  return render(visit, page, { formsLeave: true });
}

async function connect(visit: Visit, form: FormData): Promise<Response> {
  const { context } = visit.var;
  const { server: name, personal } = await accountAt(visit);
  if (personal !== "token") {
    return goTo(visit, (await perform(context, connectServer, { name })).authorization_url);
  }
  await perform(context, setPersonalToken, { name, fields: inputOf(visit, setPersonalToken, form).fields });
  return goTo(visit, visit.req.path);
}

async function callback(visit: Visit): Promise<Response> {
  const { platform } = visit.env;
  const url = new URL(visit.req.url);
  try {
    const flow = await takeFlow(platform, url.searchParams.get("state") ?? "");
    const browser = await browserContext(visit);
    const { registration, listing } = await finishFlow(platform, flow, url, browser?.caller.user.id);
    if (flow.returnTo) return goTo(visit, flow.returnTo, `${registration.name} is connected.`);
    return render(visit, <OutcomePage server={registration.name} problem={listing?.syncError} />);
  } catch (error) {
    const { message, status } = toFailure(error);
    return render(visit, <OutcomePage problem={message} />, { status });
  }
}

/** Where browsers connect servers, and where authorization servers send them back to. */
export const connectRoutes = new Hono<Console>()
  .get(PAGE, signedIn, show(connectPage))
  .post(PAGE, ownFormsOnly, signedIn, submit(connectPage, connect))
  .get(CALLBACK_PATH, callback)
  .get(CLIENT_DOCUMENT_PATH, async ({ env, req }) =>
    Response.json(clientDocument(await publicUrl(env.platform, new URL(req.url).origin))),
  )
  .onError(errorPage);
