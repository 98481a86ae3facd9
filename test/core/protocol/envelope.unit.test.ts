import { classifyInboundRequest } from "@modelcontextprotocol/server";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readEnvelope } from "../../../core/protocol/envelope.ts";
import { decodeHeader, encodeHeader } from "../../../core/protocol/mirror.ts";
import { META, MODERN } from "../../../core/protocol/revisions.ts";
import { holds, textOf } from "../../support/property.ts";

const mostly = (usual, ...others) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 5 }, fc.constantFrom(...others));

const meta = fc.record({
  [META.version]: mostly(MODERN, undefined, 7),
  [META.capabilities]: mostly({}, undefined, "all"),
});
const posts = fc.record({
  version: fc.constantFrom(MODERN, "2025-11-25", "2025-03-26"),
  methodHeader: mostly(undefined, "prompts/list"),
  message: fc
    .record({
      jsonrpc: mostly("2.0", "1.0", undefined),
      id: mostly(1, "a", "", 0, -4, 1.5, null, true, {}),
      method: mostly("tools/list", "initialize", "ping", 3, undefined),
      params: fc.oneof(fc.record({ _meta: meta }), mostly({}, undefined, [], "x", null, { _meta: 1 })),
    })
    .map((message) => JSON.parse(JSON.stringify(message))),
});

test("a request is put in the generation, or refused with the status, that the SDK would choose", async () => {
  const seen = new Set();
  await holds(
    fc.property(posts, ({ version, methodHeader, message }) => {
      const method = methodHeader ?? String(message.method);
      const expected = classifyInboundRequest({
        httpMethod: "POST",
        protocolVersionHeader: version,
        mcpMethodHeader: method,
        body: message,
      });
      // The SDK lets a handshake through with a broken 2026 envelope in it, which no client sends.
      fc.pre(!(message.method === "initialize" && message.params?._meta));

      const read = readEnvelope(
        message,
        new Headers({ "mcp-protocol-version": version, "mcp-method": method }),
      );

      seen.add(expected.kind);
      if (expected.kind === "reject") expect(read.reply?.status).toBe(expected.httpStatus);
      else expect(read).toMatchObject({ kind: "request", modern: expected.kind === "modern" });
    }),
    3000,
  );
  expect([...seen].sort()).toEqual(["legacy", "modern", "reject"]);
});

test("no JSON value makes the reader throw", async () => {
  const member = fc.constantFrom("id", "method", "params", "result", "error");
  const almost = fc.dictionary(member, fc.jsonValue()).map((rest) => ({ jsonrpc: "2.0", ...rest }));
  await holds(
    fc.property(fc.oneof(fc.jsonValue(), almost), (value) => {
      expect(readEnvelope(value, new Headers()).kind).toMatch(/^(request|notification|response|rejected)$/);
    }),
  );
});

test("any text survives a trip through a mirrored header", async () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), textOf(["=?base64?", "?=", " ", "\t", "\n", "a"]));
  await holds(
    fc.property(text, (value) => {
      expect(decodeHeader(new Headers({ name: encodeHeader(value) }).get("name"))).toBe(value);
    }),
  );
});
