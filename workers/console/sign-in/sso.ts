import { Failure } from "../../../core/failure.ts";
import { publicUrl } from "../../../core/instance/address.ts";
import { followClaim } from "../../../core/sign-in/claimed-groups.ts";
import { type Attempt, beginSso, finishSso } from "../../../core/sign-in/sso.ts";
import { membershipsOf } from "../../../core/sign-in/standings.ts";
import { throttle } from "../../../core/sign-in/throttle.ts";
import { seal, unseal } from "../../../core/vault/seal.ts";
import { privateCookie } from "../session.ts";
import type { Visit } from "../visit.ts";
import { arrive, nextPage } from "./arrive.ts";

export const SSO_CALLBACK = "/sign-in/sso/callback";
const ATTEMPT = "patchbay_sso";
const ATTEMPT_MS = 15 * 60_000;

const attemptCookie = privateCookie(ATTEMPT);

type Pending = Attempt & { next?: string };

export async function leaveForProvider(visit: Visit): Promise<Response> {
  const { platform } = visit.env;
  await throttle(platform, "single sign-on", visit.req.header("cf-connecting-ip"));
  const here = new URL(visit.req.url);
  const { url, attempt } = await beginSso(
    platform.settings,
    (await publicUrl(platform, here.origin)) + SSO_CALLBACK,
  );
  const pending: Pending = { ...attempt, next: visit.req.query("next") };
  const token = await seal(platform.settings, ATTEMPT, pending);
  attemptCookie.write(visit, { token, expiresAt: Date.now() + ATTEMPT_MS });
  return visit.redirect(url);
}

export async function returnFromProvider(visit: Visit): Promise<Response> {
  const { platform } = visit.env;
  const pending = await unseal<Pending>(platform.settings, ATTEMPT, attemptCookie.read(visit) ?? "").catch(
    () => {
      throw new Failure(
        "invalid_input",
        "This sign-in took too long, or began in another browser. Start again.",
      );
    },
  );
  await throttle(platform, "return from single sign-on", visit.req.header("cf-connecting-ip"));
  attemptCookie.clear(visit);
  const { email, groups } = await finishSso(platform.settings, pending, new URL(visit.req.url));
  const memberships = await membershipsOf(platform, { email });
  await Promise.all(memberships.map((caller) => followClaim(platform, caller, groups)));
  return arrive(visit, { method: "sso", email }, memberships, nextPage(visit, pending.next));
}
