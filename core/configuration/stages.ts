import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../json.ts";
import type { Step } from "./plan.ts";

/** Steps that can be taken together, since those of one section name nothing in it. */
export type Stage = Step[];

export function bySection(steps: Step[]): Stage[] {
  const changes = steps.filter(({ before, after }) => !isDeepStrictEqual(before, after));
  return [...Map.groupBy(changes, ({ section }) => section).values()];
}

/** The entry between the two passes. */
function halfway(
  { section: { granting = [], later = [] }, before, after = {} }: Step,
  grantsWait: boolean,
): JsonObject {
  const waiting = [
    ...(grantsWait ? granting : []).map((field) => [field, before?.[field] ?? []]),
    ...later.filter((field) => field in after).map((field) => [field, before?.[field]]),
  ];
  return { ...after, ...Object.fromEntries(waiting) };
}

/**
 * The order in which entries are written. A rule comes after the people, groups and agents that it names, so their
 * grants wait for a second pass: none is in force without the rule or limit that it came with.
 */
export function stagesOf(writes: Step[]): Stage[] {
  const grantsWait = writes.some(({ section }) => section.restricts);
  return [
    ...bySection(writes.map((step) => ({ ...step, after: halfway(step, grantsWait) }))),
    ...bySection(writes.map((step) => ({ ...step, before: halfway(step, grantsWait) }))),
  ];
}
