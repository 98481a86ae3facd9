import QuickLRU from "quick-lru";
import { PATCHBAY } from "../calls/caller.ts";
import type { Directory } from "../registry/directory.ts";
import type { View } from "./visibility.ts";

/** Values are kept for so many distinct grant sets that they could hold about this many entries between them. */
const KEPT_ENTRIES = 20_000;

/** The tools of single agents that are there for this caller. Callers with the same grants can differ in them. */
function admitting({ directory, caller }: View): string[] {
  const own = directory.sources.get(PATCHBAY.name)?.tools.values() ?? [];
  return [...own].filter(({ operation }) => operation?.admits?.(caller)).map(({ name }) => name);
}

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
      Boolean(caller.connector),
      admitting(view),
    ]);
    const value = kept.get(key) ?? build(view, ...variant);
    kept.set(key, value);
    return value;
  };
}
