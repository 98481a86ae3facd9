import type { Context as Visit } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { createMiddleware } from "hono/factory";
import { type Context, openContext } from "../../core/calls/context.ts";
import { toFailure } from "../../core/failure.ts";
import { learnPublicUrl } from "../../core/instance/address.ts";
import { readSession, type Session, sessionIdentity } from "../../core/sign-in/sessions.ts";
import type { App } from "../bindings.ts";

const SESSION = "patchbay_session";

/** What a route behind `signedIn` is given. */
export interface SignedIn extends App {
  Variables: { context: Context };
}

/** Over https, the `__Host-` prefix stops a neighbouring subdomain from planting a cookie. */
const prefixOf = ({ req }: Visit): "host" | undefined => (req.url.startsWith("https:") ? "host" : undefined);

/** A cookie that no script reads. It is `Lax`, because OAuth flows arrive by a link from another site. */
export function privateCookie(name: string) {
  return {
    read: (visit: Visit): string | undefined => getCookie(visit, name, prefixOf(visit)),
    write(visit: Visit, { token, expiresAt }: { token: string; expiresAt: number }): void {
      const expires = new Date(expiresAt);
      setCookie(visit, name, token, { prefix: prefixOf(visit), httpOnly: true, sameSite: "Lax", expires });
    },
    clear: (visit: Visit): void => void deleteCookie(visit, name, { prefix: prefixOf(visit) }),
  };
}

export const sessionCookie = privateCookie(SESSION);

/** The context of whoever the browser is signed in as, if anyone. */
export async function browserContext<Env extends App>(visit: Visit<Env>): Promise<Context | undefined> {
  const { platform } = visit.env;
  const token = sessionCookie.read(visit);
  if (!token) return undefined;
  const { origin } = new URL(visit.req.url);
  try {
    return await openContext({
      platform,
      identity: sessionIdentity(platform, token),
      origin,
      client: "Console",
    });
  } catch (error) {
    const failure = toFailure(error);
    if (failure.code === "unauthenticated") return undefined;
    throw failure;
  }
}

/** The session of a browser that is known to be signed in. */
export function currentSession<Env extends App>(visit: Visit<Env>): Promise<Session> {
  return readSession(visit.env.platform, sessionCookie.read(visit) ?? "");
}

export const signedIn = createMiddleware<SignedIn>(async (visit, proceed) => {
  const context = await browserContext(visit);
  if (!context) {
    // A form cannot be sent again after signing in, so the browser comes back to the page that held it.
    const page = URL.parse(visit.req.method === "GET" ? visit.req.url : (visit.req.header("referer") ?? ""));
    const next = page ? page.pathname + page.search : "/";
    return visit.redirect(`/sign-in?${new URLSearchParams({ next })}`, 303);
  }
  await learnPublicUrl(context);
  visit.set("context", context);
  return proceed();
});
