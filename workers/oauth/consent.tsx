import { Hono } from "hono";
import { toFailure } from "../../core/failure.ts";
import {
  type Asker,
  type AuthorizationRequest,
  answerUrl,
  approve,
  readAsker,
  readRequest,
} from "../../core/oauth/authorize.ts";
import { isLoopback } from "../../core/oauth/redirects.ts";
import { errorParameters } from "../../core/oauth/refusal.ts";
import { standingIn, standingsOf } from "../../core/sign-in/standings.ts";
import { throttle } from "../../core/sign-in/throttle.ts";
import { errorPage } from "../console/error-page.tsx";
import { ownFormsOnly, render } from "../console/render.tsx";
import { browserContext, currentSession } from "../console/session.ts";
import { type Console, type Visit, withQuery } from "../console/visit.ts";
import { ConsentPage, OutsiderPage, ReturnPage } from "./consent-pages.tsx";
import { issuerOf } from "./endpoints.ts";
import { ENDPOINTS } from "./metadata.ts";

/** Anyone can register any site, so an error goes there by a click only. Otherwise this would be an open redirect. */
function sendBack(visit: Visit, asker: Asker, error: unknown): Response | Promise<Response> {
  const failure = toFailure(error);
  const url = answerUrl(asker, errorParameters(failure));
  if (isLoopback(url) && visit.req.method === "GET") return visit.redirect(url);
  const page = (
    <ReturnPage title="The client's request is not valid" lead={failure.message} {...{ asker, url }} />
  );
  return render(visit, page, { status: failure.status });
}

/** Chromium holds a redirect after a post to the form's `form-action`, so a page takes the browser onward instead. */
function answer(
  visit: Visit,
  asker: Asker,
  title: string,
  parameters: Record<string, string>,
): Promise<Response> {
  const url = answerUrl(asker, parameters);
  visit.header("refresh", `0; url=${url}`);
  const lead = `Taking you back to ${asker.client.profile.name}. After that, you can close this tab.`;
  return render(visit, <ReturnPage {...{ title, lead, asker, url }} />);
}

async function authorize(visit: Visit): Promise<Response> {
  const { platform } = visit.env;
  const { searchParams, pathname, search } = new URL(visit.req.url);
  const here = pathname + search;
  const context = await browserContext(visit);
  if (!context) await throttle(platform, "authorize", visit.req.header("cf-connecting-ip"));
  const asker = await readAsker(platform, await issuerOf(visit), searchParams);
  let request: AuthorizationRequest;
  try {
    request = readRequest(asker, searchParams);
  } catch (error) {
    return sendBack(visit, asker, error);
  }
  if (!context) return visit.redirect(withQuery("/sign-in", { next: here }), 303);

  const named = request.audience.workspace;
  const standings = await standingsOf(platform, await currentSession(visit));
  const choices = standings.filter(({ workspace }) =>
    [undefined, workspace.name, workspace.id].includes(named),
  );
  const props = { request, here, signedInAs: context.caller, choices };
  if (choices.length === 0) return render(visit, <OutsiderPage {...props} />, { status: 403 });
  if (visit.req.method !== "POST") return render(visit, <ConsentPage {...props} />);

  const { decision, workspace } = await visit.req.parseBody();
  if (decision !== "approve") return answer(visit, asker, "Not connected", { error: "access_denied" });
  const code = await approve(platform, standingIn(choices, workspace), request);
  return answer(visit, asker, "Connected", { code });
}

/** The authorization endpoint. It asks every time, since any program can claim a loopback client's id. */
export const consent = new Hono<Console>()
  .on(["GET", "POST"], ENDPOINTS.authorize, ownFormsOnly, authorize)
  .onError(errorPage);
