import type { Platform } from "../platform.ts";

/** After this long, work counts as abandoned: the runtime may end a request without settling its promises. */
const ABANDONED_MS = 30_000;

export type Coalescer<Value> = (
  platform: Platform,
  key: string,
  work: () => Promise<Value>,
) => Promise<Value>;

/** Makes the requests of one isolate that want the same work done share one run of it. */
export function coalescer<Value>(): Coalescer<Value> {
  const running = new Map<string, { result: Promise<Value>; startedAt: number }>();
  return (platform, key, work) => {
    const current = running.get(key);
    if (current && Date.now() - current.startedAt < ABANDONED_MS) return current.result;
    const result = work().finally(() => running.delete(key));
    running.set(key, { result, startedAt: Date.now() });
    // Other requests can await the promise only while the one that made it lives.
    platform.defer(result.catch(() => {}));
    return result;
  };
}
