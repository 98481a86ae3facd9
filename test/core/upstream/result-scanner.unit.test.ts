import * as fc from "fast-check";
import { expect, test } from "vitest";
import { resultScanner } from "../../../core/upstream/result-scanner.ts";
import { cutUp, holds, textOf } from "../../support/property.ts";

const text = textOf(['"', "\\", "{", "}", "]", ":", ",", "result", "\n", "\u0001", "t"]);
const result = fc.record({
  content: fc.array(fc.record({ type: fc.constant("text"), text }), { maxLength: 3 }),
  isError: fc.boolean(),
  structuredContent: fc.dictionary(fc.oneof(text, fc.constantFrom("result", "isError")), fc.jsonValue()),
});
const messages = fc
  .tuple(result, fc.nat(), fc.constantFrom(0, 2), fc.boolean())
  .map(([result, id, indent, idFirst]) =>
    JSON.stringify(
      { ...(idFirst && { id }), extra: { id: 1, result: {} }, result, jsonrpc: "2.0", id },
      null,
      indent,
    ),
  );

test("the result is found whole, with its id, text and error mark, wherever the message is cut", async () => {
  await holds(
    fc.property(messages.chain(cutUp), (chunks) => {
      const { id, result: sent } = JSON.parse(chunks.join(""));
      const scanner = resultScanner();

      const passed = chunks.map((chunk) => scanner.feed(chunk)).join("");

      expect(JSON.parse(`{${passed}}`)).toEqual(sent);
      expect(scanner.outline()).toMatchObject({ isError: sent.isError, content: sent.content });
      expect([scanner.id(), scanner.phase()]).toEqual([String(id), "ended"]);
      expect([...scanner.members]).toEqual(Object.keys(sent));
    }),
    1000,
  );
});
