import { createHmac, randomInt } from "node:crypto";
import { authorOf } from "../access/person.ts";
import { emailAddress } from "../access/users.ts";
import type { Caller } from "../calls/caller.ts";
import { commit } from "../calls/commit.ts";
import { Failure, invalidField } from "../failure.ts";
import { digest } from "../ids.ts";
import { log } from "../log.ts";
import { canSendMail, NO_MAIL, sendMail } from "../mail/send.ts";
import type { Platform } from "../platform.ts";
import type { Limit } from "./keeper.ts";
import { isOffered } from "./methods.ts";
import { membershipsOf } from "./standings.ts";
import { withinLimit } from "./throttle.ts";

export const CODE_MINUTES = 10;
const CODES: Limit = { times: 3, withinMs: CODE_MINUTES * 60_000 };
const FAILURES: Limit = { times: 5, withinMs: 15 * 60_000 };
const ALL_MAIL: Limit = { times: 60, withinMs: 60_000 };

export interface CodeRequest {
  /** As it was typed. */
  email: string;
  /** Completes "Enter this code to ...". A code is good for its own purpose only. */
  purpose: string;
  /** Who the address is in the workspaces that know it. By default those are the ones that have it as a member. */
  knownTo?: (platform: Platform, email: string) => Promise<Caller[]>;
}

const asMember = (platform: Platform, email: string) => membershipsOf(platform, { email });

const keeperOf = (platform: Platform, email: string) => platform.login(digest(`codes for ${email}`));

/** Keyed, because six digits are found from a plain digest at once. */
function digestOf({ settings }: Platform, purpose: string, code: string): string {
  return createHmac("sha256", settings.PATCHBAY_SECRET).update(`${code} to ${purpose}`).digest("hex");
}

function checkOffered(platform: Platform): void {
  if (!isOffered(platform.settings, "email"))
    throw new Failure("access_denied", "Email codes are turned off here. Use single sign-on.");
  if (!canSendMail(platform)) throw new Failure("unavailable", NO_MAIL);
}

async function issueCode(
  platform: Platform,
  { email, purpose, knownTo = asMember }: CodeRequest,
): Promise<void> {
  const code = String(randomInt(1_000_000)).padStart(6, "0");
  // A stranger's address gets a code too, which is never sent, so that checking one takes the same course for all.
  if (!(await keeperOf(platform, email).issue(digestOf(platform, purpose, code), CODES))) return;
  if ((await knownTo(platform, email)).length === 0) return;
  if (!(await withinLimit(platform, "all codes", ALL_MAIL))) throw new Error("too many have been asked for");
  await sendMail(platform, {
    to: email,
    subject: `${code} is your Patchbay code`,
    text: `Enter this code to ${purpose}:\n\n${code}\n\nIt works once, for ${CODE_MINUTES} minutes. If you did not ask for it, ignore this mail and give the code to nobody.`,
  });
}

/** Mails a code if the address is known. All of that happens behind the reply, which so tells nothing about it. */
export function requestCode(platform: Platform, request: CodeRequest): void {
  checkOffered(platform);
  const { data: address } = emailAddress.safeParse(request.email);
  if (!address) return;
  const issued = issueCode(platform, { ...request, email: address });
  platform.defer(
    issued.catch(({ message }) => log("warn", "mail.not_sent", `A sign-in code was not sent: ${message}`)),
  );
}

async function recordFailure(platform: Platform, email: string, knownTo = asMember): Promise<void> {
  const event = { action: "login_failed", target: email, details: { method: "email" } };
  for (const caller of await knownTo(platform, email))
    await commit(authorOf(platform, caller), { writes: [], event });
}

/** Spends a code and returns the address that it proves. Wrong, expired and unknown all fail alike. */
export async function verifyCode(
  platform: Platform,
  { email, purpose, knownTo, code }: CodeRequest & { code: string },
): Promise<string> {
  checkOffered(platform);
  const wrong = invalidField("code", "This code is wrong or has expired. Check it, or ask for a new one.");
  const { data: address } = emailAddress.safeParse(email);
  if (!address) throw wrong;
  const given = digestOf(platform, purpose, code.replace(/\s/g, ""));
  const outcome = await keeperOf(platform, address).redeem(given, FAILURES);
  if (outcome === "accepted") return address;
  if (outcome === "locked")
    throw new Failure("rate_limited", "Too many wrong codes were entered. Try again in 15 minutes.");
  platform.defer(recordFailure(platform, address, knownTo));
  throw wrong;
}
