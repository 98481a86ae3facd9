import QuickLRU from "quick-lru";
import { coalescer } from "../calls/coalesce.ts";
import type { Context } from "../calls/context.ts";
import type { JsonObject } from "../json.ts";
import { MODERN } from "../protocol/revisions.ts";
import { type Server, upstreamOf } from "../registry/servers.ts";
import { MODERN_LINK } from "../upstream/handshake.ts";
import type { Link, Upstream } from "../upstream/upstream.ts";

/** Asking the session's object again now and then tells it that the session is still in use. */
const links = new QuickLRU<string, Link>({ maxSize: 5000, maxAge: 60 * 60_000 });
const openings = coalescer<Link>();
// A `Server` lives as long as its directory, so a decrypted credential goes when the lease finds that outdated.
const upstreams = new WeakMap<Server, Upstream>();

export async function openUpstream({ platform }: Context, server: Server): Promise<Upstream> {
  const upstream = upstreams.get(server) ?? (await upstreamOf(platform, server));
  upstreams.set(server, upstream);
  return upstream;
}

/** A server learns a client's capabilities in the handshake, so clients that differ in them get a session each. */
function sessionName(
  { caller }: Context,
  { registration, credential }: Server,
  capabilities: JsonObject,
): string {
  const { id, url } = registration;
  return `${caller.workspace.id} ${caller.id} ${id} ${url} ${credential?.id} ${credential?.updatedAt} ${JSON.stringify(capabilities)}`;
}

/** The caller's link to a server, replacing the one that the server no longer knows. */
export async function linkTo(
  context: Context,
  server: Server,
  capabilities: JsonObject,
  expired?: Link,
): Promise<Link> {
  if (server.listing?.protocolVersion === MODERN) return MODERN_LINK;
  const { platform } = context;
  const name = sessionName(context, server, capabilities);
  const kept = links.get(name);
  if (kept && kept.sessionId !== expired?.sessionId) return kept;
  return openings(platform, `${name} ${expired?.sessionId}`, async () => {
    const link = await platform
      .upstreamSession(name)
      .link(await openUpstream(context, server), capabilities, expired);
    links.set(name, link);
    return link;
  });
}
