import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatGrant, parseGrant } from "../../../core/access/grammar.ts";
import { Failure } from "../../../core/failure.ts";
import { holds, textOf } from "../../support/property.ts";

const AWKWARD = ["read", "write", "a", "@", "+", ",", " ", "%", "%2B", "%ff", "\n", "\u00a0", "é", "."];

test.each([
  ["github", "write", []],
  ["github@read", "read", []],
  ["github@write+boards_list", "write", ["boards_list"]],
  ["github@search+fetch", null, ["search", "fetch"]],
  ["github@+read", null, ["read"]],
  ["github@search+write", null, ["search", "write"]],
])("%s means the group %s and the tools %j", (text, group, tools) => {
  expect(parseGrant(text)).toEqual({ server: "github", group, tools });
});

test.each(["", "@read", "GitHub", "github@", "github@+", "github@read+", "github@a++b", "github@a,b"])(
  "%j is refused, and quoted",
  (text) => expect(() => parseGrant(text)).toThrow(`"${text}"`),
);

test("a grant of tools with any names reads back as itself", async () => {
  const name = fc.oneof(textOf(AWKWARD, 1, 3), fc.string({ unit: "binary", minLength: 1 }));
  const grant = fc
    .record({ group: fc.constantFrom("read", "write", null), tools: fc.uniqueArray(name, { maxLength: 4 }) })
    .filter(({ group, tools }) => group !== null || tools.length > 0)
    .map((given) => ({ server: "docs", ...given }));
  await holds(
    fc.property(grant, (given) => {
      expect(parseGrant(formatGrant(given))).toEqual(given);
    }),
    2000,
  );
});

test("any text is either refused as bad input or keeps its meaning when written out", async () => {
  await holds(
    fc.property(textOf(AWKWARD, 0, 5), (suffix) => {
      let grant: unknown;
      try {
        grant = parseGrant(`docs@${suffix}`);
      } catch (error) {
        return error instanceof Failure && error.code === "invalid_input";
      }
      expect(parseGrant(formatGrant(grant))).toEqual(grant);
    }),
    2000,
  );
});
