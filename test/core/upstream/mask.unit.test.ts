import * as fc from "fast-check";
import { expect, test } from "vitest";
import { chunkMasker, masked, maskOf } from "../../../core/upstream/mask.ts";
import { cutUp, holds, textOf } from "../../support/property.ts";

const secret = textOf(["k", "7", "/", "+", "=", '"', "\\", " ", "é", "€", "&", "*"], 4, 12).map(
  (middle) => `S${middle}E`,
);
const inJson = (text) => JSON.stringify(text).slice(1, -1);

test.each([
  ["as it is", String],
  ["in JSON", inJson],
  ["in JSON within JSON", (text) => inJson(inJson(text))],
  ["in a path", encodeURIComponent],
  ["in a query", (text) => String(new URLSearchParams({ q: text })).slice(2)],
])("a secret that is echoed %s is masked", async (_how, encode) => {
  await holds(
    fc.property(secret, (text) => {
      expect(masked(`<${encode(text)}>`, maskOf([text]))).toBe("<[redacted]>");
    }),
  );
});

test("a secret is masked wherever the chunks are cut", async () => {
  const mask = maskOf(["s3cret/token"]);
  const text = textOf(["s3cret/token", "s3cret", "\n", "😀", "x".repeat(60)]);
  await holds(
    fc.property(text.chain(cutUp), (chunks) => {
      const next = chunkMasker(mask);
      const output = chunks.map((chunk, index) => next(chunk, index === chunks.length - 1));
      expect(output.join("")).toBe(chunks.join("").replaceAll("s3cret/token", "[redacted]"));
    }),
  );
});
