import * as fc from "fast-check";

/** Checks a property on the same cases in every run, so that a failure can be repeated. It must be awaited. */
export const holds = (property: fc.IProperty<unknown>, numRuns = 500) =>
  fc.assert(property, { seed: 20260728, numRuns });

/** Text cut into pieces at arbitrary places, some of them empty. */
export const cutUp = (text: string) =>
  fc.array(fc.nat(text.length), { maxLength: 12 }).map((cuts) => {
    const ends = [...cuts.toSorted((a, b) => a - b), text.length];
    return ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end));
  });

/** Text made of these pieces, which meets a grammar's corners far more often than random characters do. */
export const textOf = (pieces: string[], minLength = 0, maxLength = 12) =>
  fc.string({ unit: fc.constantFrom(...pieces), minLength, maxLength, size: "max" });
