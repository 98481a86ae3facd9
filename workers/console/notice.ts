import type { Context as HonoContext } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";

export type NoticeTone = "good" | "warn";

const COOKIE = "patchbay_notice";

export function leaveNotice(visit: HonoContext, tone: NoticeTone, text: string): void {
  const value = `${tone} ${text.slice(0, 400).toWellFormed()}`;
  setCookie(visit, COOKIE, value, { httpOnly: true, sameSite: "Lax", maxAge: 60 });
}

/** What the request before this one left to be said, once. */
export function takeNotice(visit: HonoContext): { tone: NoticeTone; text: string } | undefined {
  const [, tone, text] = /^(good|warn) (.*)/s.exec(getCookie(visit, COOKIE) ?? "") ?? [];
  if (!text) return undefined;
  deleteCookie(visit, COOKIE);
  return { tone: tone as NoticeTone, text };
}
