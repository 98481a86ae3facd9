import { isDeepStrictEqual } from "node:util";

/** The settings in `wanted` that are not as in `current`. */
export function differences(current: Record<string, unknown>, wanted: object): object | undefined {
  const changed = Object.entries(wanted).filter(([key, value]) => !isDeepStrictEqual(current[key], value));
  return changed.length > 0 ? Object.fromEntries(changed) : undefined;
}
