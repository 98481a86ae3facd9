import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../json.ts";
import type { Step } from "./plan.ts";

/** Steps that can be taken together, since those of one section name nothing in it. */
export type Stage = Step[];

export function bySection(steps: Step[]): Stage[] {
  const changes = steps.filter(({ before, after }) => !isDeepStrictEqual(before, after));
  return [...Map.groupBy(changes, ({ section }) => section).values()];
}

function withOldGrants({ section: { granting = [] }, before, after }: Step): JsonObject {
  return { ...after, ...Object.fromEntries(granting.map((field) => [field, before?.[field] ?? []])) };
}

/**
 * The order in which entries are written. A rule comes after the people, groups and agents that it names, so their
 * grants wait for a second pass: none is in force without the rule or limit that it came with.
 */
export function stagesOf(writes: Step[]): Stage[] {
  if (!writes.some(({ section }) => section.restricts)) return bySection(writes);
  return [
    ...bySection(writes.map((step) => ({ ...step, after: withOldGrants(step) }))),
    ...bySection(writes.map((step) => ({ ...step, before: withOldGrants(step) }))),
  ];
}
