import { env, exports } from "cloudflare:workers";
import { type Actor, actorOn } from "./actor.ts";

export { type Actor, ok } from "./actor.ts";

export const ORIGIN = "http://localhost:8080";

/** `fetch`, answered by the Worker under test. Takes a path or a whole URL. */
export function gatewayFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const request = new Request(new URL(url, ORIGIN), { redirect: "manual", ...init });
  if (!request.headers.has("host")) request.headers.set("host", new URL(request.url).host);
  return exports.default.fetch(request);
}

export const restClient = (key: string, extraHeaders?: Record<string, string>): Actor =>
  actorOn({ url: ORIGIN, fetch: gatewayFetch }, key, extraHeaders);

/** The first admin of the operator workspace. */
export const admin: Actor = restClient(env.PATCHBAY_ADMIN_KEY);
