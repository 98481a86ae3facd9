import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../core/json.ts";
import { holds } from "../support/property.ts";

test("every number is written back as it came", async () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/, { size: "max" });
  await holds(
    fc.property(fc.array(number), number, (list, single) => {
      const text = `{"list":[${list}],"single":${single},"text":":1.0"}`;
      expect(JSON.stringify(parseJson(text))).toBe(text);
    }),
    2000,
  );
});
