import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fits, overlap, patternOf, qualify, unqualify } from "../../../../core/gateway/resources/uris.ts";

const seeded = { seed: 1, numRuns: 2000 };
const piece = fc.constantFrom("ui:", "//", "/", "a", ":", "docs.patchbay/", "{x}", "$&", "\n");
const literal = fc.string({ unit: fc.constantFrom("a", "b", "/"), maxLength: 3 });
const literals = fc.array(literal, { minLength: 1, maxLength: 4 });

test("any URI comes back from its qualified form", async () => {
  await fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const uri = pieces.join("");
      expect(unqualify(qualify("my-docs", uri))).toEqual({ server: "my-docs", uri });
    }),
    seeded,
  );
});

test("a URI fits a template exactly when the matching regular expression accepts it", async () => {
  await fc.assert(
    fc.property(literals, literals, (parts, pieces) => {
      const uri = pieces.join("");
      expect(fits(patternOf(parts.join("{x}")), uri)).toBe(new RegExp(`^${parts.join(".*")}$`).test(uri));
    }),
    seeded,
  );
});

test("two templates overlap whenever a URI made from one fits the other", async () => {
  await fc.assert(
    fc.property(literals, literals, literal, (one, other, value) => {
      const [a, b] = [patternOf(one.join("{x}")), patternOf(other.join("{y}"))];
      fc.pre(fits(b, one.join(value)));
      expect([overlap(a, b), overlap(b, a)]).toEqual([true, true]);
    }),
    { ...seeded, numRuns: 300 },
  );
});
