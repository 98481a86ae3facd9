import QuickLRU from "quick-lru";
import type { Directory } from "../registry/directory.ts";
import type { View } from "./visibility.ts";

/** Values are kept for so many distinct grant sets that they could hold about this many entries between them. */
const KEPT_ENTRIES = 20_000;

/** Makes `build` run once for all callers with the same rights, for as long as their directory stands. */
export function perRights<Value, Variant extends (string | boolean)[]>(
  build: (view: View, ...variant: Variant) => Value,
): (view: View, ...variant: Variant) => Value {
  const byDirectory = new WeakMap<Directory, QuickLRU<string, Value>>();
  return (view, ...variant) => {
    const { directory, caller, endpoint } = view;
    let kept = byDirectory.get(directory);
    if (!kept) {
      const entries = directory.sources.values().reduce((sum, source) => sum + source.entries.length, 0);
      kept = new QuickLRU({ maxSize: Math.ceil(KEPT_ENTRIES / (2 * entries + 50)) });
      byDirectory.set(directory, kept);
    }
    const key = JSON.stringify([
      endpoint,
      variant,
      caller.role,
      caller.instanceAdmin,
      caller.readOnly,
      Boolean(caller.run),
      caller.layers,
    ]);
    const value = kept.get(key) ?? build(view, ...variant);
    kept.set(key, value);
    return value;
  };
}
