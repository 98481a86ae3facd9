import { Failure } from "../core/failure.ts";

/** Cloudflare's own limit, which a local run lacks. */
const MAX_URL_KILOBYTES = 16;

/** The parts of its URL that admit and route a request. */
export type RequestUrl = Readonly<Pick<URL, "origin" | "hostname" | "pathname" | "search">>;

let latest: { url: string; parts: RequestUrl } | undefined;

/** Clients send to one URL again and again, and parsing it anew is 3% of a call. */
export function urlOf({ url }: Request): RequestUrl {
  if (latest?.url !== url) {
    if (url.length > MAX_URL_KILOBYTES * 1024)
      throw new Failure("too_large", `The URL is over the limit of ${MAX_URL_KILOBYTES} KB.`);
    const { origin, hostname, pathname, search } = new URL(url);
    latest = { url, parts: { origin, hostname, pathname, search } };
  }
  return latest.parts;
}
