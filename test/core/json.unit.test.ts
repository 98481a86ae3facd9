import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, readableJson } from "../../core/json.ts";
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

test("JSON is indented for a reader, unless that would add megabytes", () => {
  const deep = `${"[".repeat(250)}${"0,".repeat(100_000)}0${"]".repeat(250)}`;

  expect(readableJson(parseJson('{"a":[1.0]}'))).toBe('{\n  "a": [\n    1.0\n  ]\n}');
  expect(readableJson(parseJson(deep)).length).toBe(deep.length);
});
