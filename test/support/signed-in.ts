import { env } from "cloudflare:workers";
import { startSession } from "../../core/sign-in/sessions.ts";
import { membershipsOf } from "../../core/sign-in/standings.ts";
import { openPlatform } from "../../workers/platform.ts";
import { newUser } from "./make.ts";

/** A member who is signed in to a browser too. */
export async function newPerson(team, ...grants: string[]) {
  const user = await newUser(team, { grants });
  const platform = openPlatform(env, { waitUntil() {} });
  const [caller] = await membershipsOf(platform, user);
  const { token } = await startSession(platform, caller, { method: "email", email: user.email });
  return { ...user, cookie: `patchbay_session=${token}` };
}
