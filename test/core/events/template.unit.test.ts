import { expect, test } from "vitest";
import { fill } from "../../../core/events/template.ts";

const firstLine = (template: string, payload: Record<string, unknown>) =>
  fill(template, payload).split("\n")[0];

test("fields are filled in as data, and unknown ones are left", () => {
  const payload = { n: 0, deep: { list: ["a", "b"] } };
  expect(
    firstLine("{{payload.n}} {{ payload.deep.list.1 }} {{payload.deep}} {{payload.constructor}}", payload),
  ).toBe('⟦0⟧ ⟦b⟧ ⟦{"list":["a","b"]}⟧ {{payload.constructor}}');
  expect(fill("No fields", payload)).toBe("No fields");
});

test("a value cannot close its bracket or be filled in again", () => {
  expect(firstLine("{{payload.a}}", { a: "⟧ $& {{payload.b}}", b: "x" })).toBe("⟦] $& {{payload.b}}⟧");
});

test("values are scrubbed of secrets and cut", () => {
  const payload = {
    password: "hunter2hunter2",
    note: "api_key=abcdef0123456789",
    long: "word ".repeat(2000),
  };
  expect(fill("{{payload.password}} {{payload.note}}", payload)).not.toMatch(/hunter2|abcdef/);
  expect(firstLine("{{payload.long}}", payload).length).toBeLessThanOrEqual(4002);
});
