import type { Caller } from "../../../core/calls/caller.ts";
import { Failure } from "../../../core/failure.ts";
import type { Proof } from "../../../core/sign-in/methods.ts";
import { startSession } from "../../../core/sign-in/sessions.ts";
import { sessionCookie } from "../session.ts";
import { type Visit, withQuery } from "../visit.ts";

/** Where a browser goes once it is signed in. That is always a page of Patchbay's own. */
export function nextPage({ req }: Visit, next = req.query("next")): URL {
  const home = new URL("/", req.url);
  const page = URL.parse(next ?? "", home.href);
  return page?.href.startsWith(home.href) ? page : home;
}

/** Ends a sign-in. Someone who is in several workspaces chooses next, unless the consent page is about to ask. */
export async function arrive(
  visit: Visit,
  proof: Proof,
  memberships: Caller[],
  next = nextPage(visit),
): Promise<Response> {
  const [first] = memberships;
  if (!first)
    throw new Failure(
      "access_denied",
      `${proof.email} is not in any workspace here. Ask an admin to invite you.`,
    );
  sessionCookie.write(visit, await startSession(visit.env.platform, first, proof));
  const chooses = memberships.length > 1 && !next.pathname.startsWith("/oauth/");
  return visit.redirect(
    chooses ? withQuery("/sign-in/workspace", { next: next.pathname + next.search }) : next.href,
    303,
  );
}
