import ipaddr from "ipaddr.js";
import { Failure, retryAdvice } from "../failure.ts";
import { digest } from "../ids.ts";
import type { Platform } from "../platform.ts";
import type { Limit } from "./keeper.ts";

const PER_NETWORK: Limit = { times: 60, withinMs: 60_000 };

/** Counts one use by any subject, such as a chat connection, and says whether it is within the limit. */
export function withinLimit(platform: Platform, subject: string, limit: Limit): Promise<boolean> {
  return platform.login(digest(subject)).take(limit);
}

/** One subscriber has a whole /64 of IPv6. */
function networkOf(address: string): string {
  const bytes = ipaddr.isValid(address) ? ipaddr.process(address).toByteArray() : [];
  return bytes.slice(0, 8).join(".");
}

/** Bounds what anonymous requests can make Patchbay store or fetch. A local run has no address to go by. */
export async function throttle(
  platform: Platform,
  action: string,
  address: string | undefined,
): Promise<void> {
  if (!address || (await withinLimit(platform, `${action} from ${networkOf(address)}`, PER_NETWORK))) return;
  const { advice, details } = retryAdvice(PER_NETWORK.withinMs);
  const problem = `Too many requests have come from your network: the limit is ${PER_NETWORK.times} a minute.`;
  throw new Failure("rate_limited", `${problem} ${advice}`).with(details);
}
