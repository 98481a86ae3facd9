import { MEGABYTE, readAtMost } from "../bounded.ts";
import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";
import { isLocal, type Settings } from "../settings.ts";
import { outbound } from "../upstream/outbound.ts";
import { joinUrl } from "../url.ts";

const RESEND_URL = "https://api.resend.com";
const TIMEOUT_MS = 10_000;

/** Plain text only, so that nothing a user typed can become markup. */
export interface Mail {
  to: string;
  subject: string;
  text: string;
}

type Transport = (mail: Mail) => Promise<unknown>;

async function postToResend(settings: Settings, mail: Mail & { from: string }): Promise<void> {
  const response = await outbound(joinUrl(settings.RESEND_BASE_URL ?? RESEND_URL, "emails"), {
    method: "POST",
    headers: {
      authorization: `Bearer ${settings.RESEND_API_KEY}`,
      "content-type": "application/json",
      "user-agent": "Patchbay",
    },
    body: JSON.stringify({ ...mail, to: [mail.to] }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer = (await readAtMost(response.body, MEGABYTE)) ?? "with over 1 MB";
  if (!response.ok) throw new Error(`Resend answered ${response.status} ${answer.slice(0, 300)}`);
}

async function print({ to, subject, text }: Mail): Promise<void> {
  console.log(`Mail to ${to}: ${subject}\n\n${text}\n`);
}

function transportOf({ settings, email }: Platform): Transport | undefined {
  const from = settings.MAIL_FROM;
  if (from && settings.RESEND_API_KEY) return (mail) => postToResend(settings, { ...mail, from });
  // A deployment never prints mail: whoever reads its logs could sign in as anyone.
  if (isLocal(settings)) return print;
  return from && email ? (mail) => email.send({ ...mail, from }) : undefined;
}

export const NO_MAIL =
  "Mail is not set up. Set MAIL_FROM, and either RESEND_API_KEY or a send_email binding named EMAIL.";

export function canSendMail(platform: Platform): boolean {
  return transportOf(platform) !== undefined;
}

export function printsMail(platform: Platform): boolean {
  return transportOf(platform) === print;
}

export async function sendMail(platform: Platform, mail: Mail): Promise<void> {
  const transport = transportOf(platform);
  if (!transport) throw new Failure("unavailable", NO_MAIL);
  try {
    await transport({ ...mail, subject: mail.subject.replace(/\s+/g, " ") });
  } catch (error) {
    throw new Failure("unavailable", `The mail was not sent: ${(error as Error).message}`);
  }
}
