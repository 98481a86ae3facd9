import { describe, expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { serve } from "../../support/http/serve.ts";
import { newKey, newUser } from "../../support/setup.ts";
import { newShop, SECRET, SHOP } from "./shop.ts";

const withBody = (schemas: object) =>
  JSON.stringify({
    openapi: "3.1.0",
    paths: {
      "/a": {
        post: { requestBody: { content: { "*/*": { schema: { $ref: "#/components/schemas/s0" } } } } },
      },
    },
    components: { schemas },
  });

describe("a REST API's document", () => {
  test("gives a tool for each operation, with GETs in the read group", async () => {
    const { team, registered, calls } = await newShop();
    const reader = rpcClient(await newKey(team, { grants: ["shop@read"] }));

    expect(registered).toMatchObject({ health: "up", transport: "openapi", generation: null });
    expect(Object.fromEntries(registered.tools.map(({ name, group }) => [name, group]))).toEqual({
      ...{ items_list: "read", add: "write", order: "write", upload: "write", delete_orders: "write" },
    });
    expect(registered.warnings).toEqual([expect.stringContaining("PATCH /orders was left out")]);
    expect((await reader.call("shop__order", {})).error.code).toBe(-32602);
    expect((await reader.call("shop__items_list", { shelf: "a" })).text).toBe('{"ok":true}');
    expect(calls()).toHaveLength(1);
  });

  test("has its schemas written as JSON Schema, without references", async () => {
    const { registered } = await newShop();

    expect(registered.tools.find(({ name }) => name === "add").input_schema.properties.body).toEqual({
      type: "object",
      required: ["name"],
      properties: {
        name: { type: ["string", "null"] },
        price: { type: "number", minimum: 0, exclusiveMinimum: 0 },
        parts: { type: "array", items: { type: "object" } },
      },
    });
  });

  test("whose references multiply still gives a small tool", async () => {
    const level = (at: number) => ({
      properties: Object.fromEntries(
        [..."abcdefgh"].map((name) => [name, { $ref: `#/components/schemas/s${at + 1}` }]),
      ),
    });
    const schemas = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`s${at}`, level(at)]));

    const [tool] = (await newShop({ document: withBody(schemas) })).registered.tools;

    expect(tool).toMatchObject({ name: "post_a", held_back: null });
    expect(JSON.stringify(tool.input_schema).length).toBeLessThan(33 * 1024);
  });

  test("is followed by a sync, and leaves the last good tools when it breaks", async () => {
    const { team, state } = await newShop();
    const sync = async (document: string) => {
      state.document = document;
      return ok(team.post("/api/servers/shop/sync"));
    };

    expect((await sync(withBody({}))).tool_count).toBe(1);
    for (const [document, cause] of [
      ['{"openapi": "3.0.0", "paths": {', "cannot be read"],
      ["a:\n  - b\n c: d", "(3:"],
      ["openapi:\u00a03.0.0\npaths: {}", "no-break space (U+00A0) at line 1, column 9"],
      ["openapi: 3.0.0\npaths:\n  /a:\n\u00a0\u00a0\u00a0\u00a0get: {}", "(U+00A0) at line 4, column 1"],
      [`{"a": [${'"é",\n'.repeat(50_000)}1,]}`, "read up to line 50001, column 3"],
      ['{\n"openapi":\u00a0"3.0.0"}', "no-break space (U+00A0) at line 2, column 11"],
      ["openapi: 3.0.0\npaths: { /a: { parameters: [in: query\u00a0] } }", "(U+00A0) at line 2, column 38"],
      ["\n", "is empty"],
      ['{"swagger": "2.0"}', "Swagger 2.0"],
      [`a: ${"x".repeat(4 * 1024 * 1024)}`, "4 MB of YAML"],
      ["<html>Docs</html>", "not a page"],
    ])
      expect(await sync(document)).toMatchObject({
        tool_count: 1,
        sync_error: expect.stringContaining(cause),
      });
  });

  test("can be given as text, and its own `servers` are never called", async () => {
    const other = await serve(() => new Response("other"));
    const { call } = await newShop({ fields: { openapi: `${SHOP}servers: [url: "${other.url}"]` } });

    expect((await call("order")).text).toBe('{"ok":true}');
    expect(other.requests).toEqual([]);
  });

  test("gets the credential only on the API's own origin", async () => {
    const host = await serve(() => new Response(SHOP));
    const [own, hosted] = await Promise.all([newShop(), newShop({ fields: { openapi: host.url } })]);

    expect(own.api.requests.at(-1).headers.authorization).toBe(`Bearer ${SECRET}`);
    expect(hosted.registered.tool_count).toBe(5);
    expect(host.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("is under the address guard, and cannot be taken away", async () => {
    const [{ team }, host] = await Promise.all([newShop(), serve(() => new Response(SHOP))]);
    const admin = await newUser(team, { role: "admin" });

    expect((await admin.patch("/api/servers/shop", { openapi: host.url })).status).toBe(403);
    expect((await team.patch("/api/servers/shop", { openapi: null })).status).toBe(400);
    expect((await team.patch("/api/servers/shop", { openapi: "shop.yaml" })).status).toBe(400);
    expect(host.requests).toEqual([]);
  });
});
