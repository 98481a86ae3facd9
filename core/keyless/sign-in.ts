// The two sign-in tools. They belong to a session rather than to a caller, so they are no operations and do not take
// the road: that is also what keeps the code out of the audit, which is told only who signed in or failed to.
import { z } from "zod";
import { authorOf } from "../access/person.ts";
import { commit } from "../calls/commit.ts";
import { parseInput } from "../calls/perform.ts";
import { Failure, toFailure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import type { Platform } from "../platform.ts";
import type { Channel } from "../protocol/rpc.ts";
import { CODE_MINUTES, type CodeRequest, requestCode, verifyCode } from "../sign-in/codes.ts";
import { knownTo, labelsOf, offersTo } from "./offers.ts";
import type { Login, LoginSession } from "./session.ts";

const MAX_REQUESTS = 5;
const MAX_GUESSES = 10;

/** One request in a session that is open. */
export interface Connection {
  platform: Platform;
  session: LoginSession;
  login: Login;
  origin: string;
  channel: Channel;
}

const address = z.string().min(3).max(254);
const requestInput = z.strictObject({ email: address });
const verifyInput = z.strictObject({
  code: z.string().regex(/^\d{6}$/, "Give the six digits from the mail"),
  email: address.optional().describe("Needed only if the code was asked for on another connection"),
});

function codeRequest(email: string): CodeRequest {
  return { email, purpose: "sign in from your MCP client", knownTo };
}

/** Known, unknown, malformed and throttled addresses get the same bytes. */
async function requestLogin({ platform, session }: Connection, args: unknown): Promise<JsonObject> {
  const { email } = parseInput(requestInput, args);
  if (await session.spend("requests", MAX_REQUESTS)) {
    requestCode(platform, codeRequest(email));
    await session.update({ pending: email });
  }
  return {
    status: "ok",
    message: `If that address has access, a six-digit code is on its way to it. It works for ${CODE_MINUTES} minutes. Ask the user for it, and call verify_login.`,
  };
}

async function provenAddress({ platform, session, login }: Connection, args: unknown): Promise<string> {
  const { code, email = login.pending } = parseInput(verifyInput, args);
  if (!email) throw new Failure("no_pending_login", 'Call request_login first, or give "email" as well.');
  if (!(await session.spend("guesses", MAX_GUESSES)))
    throw new Failure(
      "too_many_attempts",
      "This connection has tried too many codes. Reconnect, and ask for a new one.",
    );
  try {
    return await verifyCode(platform, { ...codeRequest(email), code });
  } catch (error) {
    const failure = toFailure(error);
    if (failure.code === "invalid_input")
      throw new Failure("invalid_code", failure.fields?.code ?? failure.message);
    throw failure.code === "rate_limited" ? new Failure("too_many_attempts", failure.message) : failure;
  }
}

async function verifyLogin(connection: Connection, args: unknown): Promise<JsonObject> {
  const { platform, session } = connection;
  const email = await provenAddress(connection, args);
  const [offers, standings] = await Promise.all([offersTo(platform, email), knownTo(platform, email)]);
  const event = { action: "login_success", target: email, details: { method: "keyless" } };
  await Promise.all(standings.map((caller) => commit(authorOf(platform, caller), { writes: [], event })));
  const [only, another] = standings;
  await session.update({ email, pending: undefined, home: another ? undefined : only?.workspace });
  return {
    status: "ok",
    signed_in_as: email,
    agents: labelsOf(offers),
    message:
      offers.length > 0
        ? "You are signed in. Call list_playbooks, run_playbook or ask."
        : "You are signed in, but no agent is available to this address yet.",
    note: "The sign-in belongs to this connection. It ends with it, after 30 idle minutes, or after 4 hours.",
  };
}

export const SIGN_IN_TOOLS = [
  {
    name: "request_login",
    description: "Start signing in: mail a six-digit code to the user's address. Ask them for the address.",
    group: "write",
    creates: true as const,
    input: requestInput,
    run: requestLogin,
  },
  {
    name: "verify_login",
    description: "Finish signing in with the code that the user got by mail.",
    group: "write",
    creates: true as const,
    input: verifyInput,
    run: verifyLogin,
  },
];
