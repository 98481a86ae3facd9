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
  .tuple(result, text, fc.constantFrom(0, 2))
  .map(([result, id, indent]) =>
    JSON.stringify({ id, extra: { result: {} }, result, jsonrpc: "2.0" }, null, indent),
  );

test("the result is found whole, with its text and error mark, wherever the message is cut", async () => {
  await holds(
    fc.property(messages.chain(cutUp), (chunks) => {
      const sent = JSON.parse(chunks.join("")).result;
      const scanner = resultScanner();

      const passed = chunks.map((chunk) => scanner.feed(chunk)).join("");

      expect(JSON.parse(`{${passed}}`)).toEqual(sent);
      expect(scanner.outline()).toMatchObject({ isError: sent.isError, content: sent.content });
      expect([...scanner.members]).toEqual(Object.keys(sent));
    }),
    1000,
  );
});
