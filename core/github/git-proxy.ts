// A runner's Git talks to GitHub through Patchbay. An agent can read the environment of any process on its runner,
// so Git gets a ticket there and never the token: one repository, for minutes, and at most one branch to push to.
import { bytesAtMost, MEGABYTE } from "../bounded.ts";
import { Failure } from "../failure.ts";
import type { Settings } from "../settings.ts";
import { outbound } from "../upstream/outbound.ts";
import { seal, unseal } from "../vault/seal.ts";

export const TICKET_MS = 5 * 60_000;
const SUBJECT = "git ticket";
const MAX_MEGABYTES = 25;
const PASSED_ON = ["accept", "content-type", "content-encoding", "git-protocol"];
const FLUSH = "0000";
const UPDATE = /^(?:[0-9a-f]{40} [0-9a-f]{40}|[0-9a-f]{64} [0-9a-f]{64}) ([^\0]+)\0/;

interface Ticket {
  url: string;
  token: string;
  /** The branch that it may push to. */
  branch: string | null;
  until: number;
}

export function issueTicket(settings: Settings, ticket: Omit<Ticket, "until">): Promise<string> {
  return seal(settings, SUBJECT, { ...ticket, until: Date.now() + TICKET_MS });
}

async function ticketOf(settings: Settings, { headers }: Request): Promise<Ticket> {
  const login = Buffer.from(headers.get("authorization")?.replace(/^Basic /, "") ?? "", "base64").toString();
  const ticket = await unseal<Ticket>(settings, SUBJECT, login.split(":")[1] ?? "").catch(() => undefined);
  if (ticket && ticket.until > Date.now()) return ticket;
  throw new Failure("unauthenticated", "This address is for the Git that a runner starts.");
}

/** A push starts with lines of "<length><old> <new> <ref>", up to a flush. Before a large one, Git sends a flush alone. */
export function keepsTo(branch: string, body: Uint8Array): boolean {
  const read = (from: number, to: number): string => Buffer.from(body.subarray(from, to)).toString();
  if (read(0, FLUSH.length + 1) === FLUSH) return true;
  const end = /^[0-9a-f]{4}$/.test(read(0, 4)) ? Number.parseInt(read(0, 4), 16) : 0;
  const ref = UPDATE.exec(read(4, end))?.[1];
  return ref === `refs/heads/${branch}` && read(end, end + FLUSH.length) === FLUSH;
}

/** Passes on one request of Git's smart HTTP protocol. */
export async function proxyGit(settings: Settings, request: Request, service: string): Promise<Response> {
  const { url, token, branch } = await ticketOf(settings, request);
  const isPush = service === "git-receive-pack";
  if (isPush ? !branch : service !== "git-upload-pack")
    throw new Failure("access_denied", "The ticket is not for this service.");

  const { method } = request;
  const body = method === "POST" ? await bytesAtMost(request.body, MAX_MEGABYTES * MEGABYTE) : undefined;
  if (method === "POST" && !body) throw new Failure("too_large", `A push is limited to ${MAX_MEGABYTES} MB.`);
  // Git compresses no push, and the host must read the very bytes that were checked.
  if (isPush && body && (request.headers.has("content-encoding") || !keepsTo(String(branch), body)))
    throw new Failure("access_denied", `The ticket is for the branch "${branch}" alone.`);

  const headers = {
    ...Object.fromEntries([...request.headers].filter(([name]) => PASSED_ON.includes(name))),
    authorization: `Basic ${btoa(`x-access-token:${token}`)}`,
    "user-agent": "git/patchbay",
  };
  const target = body ? `${url}/${service}` : `${url}/info/refs?service=${service}`;
  const signal = AbortSignal.timeout(TICKET_MS);
  const response = await outbound(target, { method, headers, body, signal }).catch(() => {
    throw new Failure("upstream_unreachable", "GitHub did not answer.");
  });
  if (!response.ok) {
    await response.body?.cancel();
    return new Response(null, { status: response.status < 400 ? 502 : response.status });
  }
  // Set here, so that nothing that the host sends can be a page on Patchbay's origin.
  const type = `application/x-${service}-${body ? "result" : "advertisement"}`;
  return new Response(response.body, { headers: { "content-type": type, "cache-control": "no-store" } });
}
