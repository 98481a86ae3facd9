import * as fc from "fast-check";
import { expect, test } from "vitest";
import { editStrings } from "../../../core/protocol/edit-strings.ts";
import { cutUp, holds, textOf } from "../../support/property.ts";

async function marked(chunks) {
  async function* pieces() {
    yield* chunks;
  }
  const mark = async (members) => {
    for (const member of members) member.uri += "!";
  };
  const edited = editStrings(pieces(), (path) => path.join("/") === "items//uri", mark);
  return (await Array.fromAsync(edited)).join("");
}

test("only the wanted strings change, wherever the text is cut", async () => {
  const text = textOf(['"', "\\", "{", "}", "[", ":", ",", "uri", "\n"]);
  const item = fc.record({ text, other: fc.jsonValue(), uri: text, inner: fc.record({ uri: text }) });
  const documents = fc.record({ uri: text, items: fc.array(item, { maxLength: 3 }) });
  await holds(
    fc.asyncProperty(documents.map((value) => JSON.stringify(value)).chain(cutUp), async (chunks) => {
      const expected = JSON.parse(chunks.join(""));
      for (const one of expected.items) one.uri += "!";
      expect(JSON.parse(await marked(chunks))).toEqual(expected);
    }),
    500,
  );
});

test("long numbers, and a string too long to hold back, stay as they were written", async () => {
  const chunks = ['{"n": 9007199254740993, "items": [{"uri": "data:', "x".repeat(20_000), '"}]}'];
  expect(await marked(chunks)).toBe(chunks.join(""));
});
