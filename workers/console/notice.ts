import type { Context as HonoContext } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";

const COOKIE = "patchbay_notice";

export function leaveNotice(visit: HonoContext, text: string): void {
  setCookie(visit, COOKIE, text.slice(0, 300).toWellFormed(), {
    httpOnly: true,
    sameSite: "Lax",
    maxAge: 60,
  });
}

/** What the request before this one left to be said, once. */
export function takeNotice(visit: HonoContext): string | undefined {
  return getCookie(visit, COOKIE) && deleteCookie(visit, COOKIE);
}
