export type QueryValues = Record<string, string | number | boolean | null | undefined>;

/** An address with a query, which leaves out what is empty. */
export function withQuery(address: string, query: QueryValues): string {
  const given = Object.entries(query)
    .map(([name, value]) => [name, String(value ?? "")])
    .filter(([, text]) => text);
  return given.length > 0 ? `${address}?${new URLSearchParams(given)}` : address;
}

export const withoutEndSlash = (address: string): string => address.replace(/(?<!\/)\/+$/, "");

export const joinUrl = (base: string, path: string): string => `${withoutEndSlash(base)}/${path}`;

export const isLoopbackHost = (hostname: string): boolean =>
  /^(localhost|127\.0\.0\.1|\[::1\])$/.test(hostname);
