import { identityOf, inWorkspace } from "../core/access/identify.ts";
import { KEYS } from "../core/access/recognise-key.ts";
import { AGENT_KEYS, KEY_PREFIXES } from "../core/agents/keys.ts";
import { type Context, type Identity, openContext } from "../core/calls/context.ts";
import { RUN_KEY_PREFIX, RUN_KEYS } from "../core/executions/run-key.ts";
import { Failure } from "../core/failure.ts";
import { ACCESS_TOKENS, prefixOf } from "../core/oauth/tokens.ts";
import type { Platform } from "../core/platform.ts";
import { audiencePath, DELEGATE_PATH } from "../core/protocol/paths.ts";
import { isLocal, listSetting, type Settings } from "../core/settings.ts";
import { isLoopbackHost } from "../core/url.ts";
import type { RequestUrl } from "./request-url.ts";

const BEARER = /^Bearer +(\S+)$/i;
/** A token that starts in none of these ways is a person's key. */
export const TOKEN_KINDS = [
  { prefix: prefixOf("access"), kind: ACCESS_TOKENS },
  { prefix: RUN_KEY_PREFIX, kind: RUN_KEYS },
  ...Object.values(KEY_PREFIXES).map((prefix) => ({ prefix, kind: AGENT_KEYS })),
];
const MAX_CLIENT_LENGTH = 100;

/** Stops DNS rebinding. A deployment needs no list, since Cloudflare sends it only requests for its own names. */
export function checkHost(settings: Settings, { hostname }: RequestUrl): void {
  const local = isLocal(settings);
  if (local ? isLoopbackHost(hostname) : !settings.PUBLIC_URL) return;
  if (hostname === URL.parse(settings.PUBLIC_URL ?? "")?.hostname) return;
  if (listSetting(settings, "ALLOWED_HOSTS").some((host) => host.toLowerCase() === hostname)) return;
  throw new Failure(
    "access_denied",
    `Patchbay does not serve the host "${hostname}". Set PUBLIC_URL, or add it to ALLOWED_HOSTS.`,
  );
}

/** Stops other sites' pages. Programs that are not browsers send no Origin. */
export function checkOrigin(settings: Settings, url: RequestUrl, origin: string | null): void {
  if (origin === null || origin === url.origin) return;
  if (isLocal(settings) && isLoopbackHost(URL.parse(origin)?.hostname ?? "")) return;
  const allowed = [settings.PUBLIC_URL ?? "", ...listSetting(settings, "ALLOWED_ORIGINS")];
  if (allowed.some((entry) => URL.parse(entry)?.origin === origin && origin !== "null")) return;
  throw new Failure(
    "access_denied",
    `Pages from "${origin}" may not call Patchbay. Add that origin to ALLOWED_ORIGINS.`,
  );
}

/** An OAuth token is good at its audience alone, an `ops` key for the REST API, and a delegate's for one route. */
function bearerIdentity(platform: Platform, token: string, { pathname }: RequestUrl): Identity {
  const kind = TOKEN_KINDS.find(({ prefix }) => token.startsWith(prefix))?.kind ?? KEYS;
  const identity = identityOf(platform, token, kind);
  return async (freshness) => {
    const caller = await identity(freshness);
    const { audience, readOnly, delegate } = caller;
    if (audience && audience !== audiencePath(pathname))
      throw new Failure("unauthenticated", `This token is good for MCP at ${audience} only.`);
    if (readOnly && !pathname.startsWith("/api/"))
      throw new Failure(
        "access_denied",
        'An ops key reads the REST API only. Use a key with the scope "user".',
      );
    if (delegate && pathname !== DELEGATE_PATH)
      throw new Failure("access_denied", `A portal_delegate key can only POST ${DELEGATE_PATH}.`);
    return caller;
  };
}

/** Identifies the caller of an MCP or REST request by its bearer token. */
export function admit(
  platform: Platform,
  request: Request,
  url: RequestUrl,
  workspace?: string,
): Promise<Context> {
  const { headers } = request;
  checkOrigin(platform.settings, url, headers.get("origin"));
  const token = BEARER.exec(headers.get("authorization") ?? "")?.[1];
  if (!token) throw new Failure("unauthenticated", 'Send a key in the header "Authorization: Bearer <key>".');
  const own = bearerIdentity(platform, token, url);
  const named = workspace ?? headers.get("x-workspace");
  return openContext({
    platform,
    identity: named ? inWorkspace(platform, own, named) : own,
    origin: url.origin,
    client: headers.get("user-agent")?.slice(0, MAX_CLIENT_LENGTH) ?? null,
  });
}
