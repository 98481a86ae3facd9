import { describe, expect, test } from "vitest";
import { admin, gatewayFetch } from "../../support/clients/rest.ts";
import { readReply, rpcClient } from "../../support/clients/rpc.ts";
import { newServer, newWorkspace } from "../../support/setup.ts";

const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
const post = async (body, headers) => readReply(await rpcClient(admin).post(body, headers));
const modern = (headers) => rpcClient(admin, { generation: "2026-07-28", headers });

test.each([
  ["2025-11-25", "2025-11-25"],
  ["2025-06-18", "2025-06-18"],
  ["2025-03-26", "2025-03-26"],
  ["2031-01-01", "2025-11-25"],
])("a handshake that asks for %s settles on %s", async (generation, protocolVersion) => {
  const { result } = await rpcClient(admin, { generation }).initialize();
  expect(result).toMatchObject({ protocolVersion, capabilities: { tools: { listChanged: true } } });
});

test("a 2026 client needs no handshake, gets no session, and is told that its list is private", async () => {
  const { result, headers } = await modern().request("tools/list");

  expect(result).toMatchObject({ resultType: "complete", cacheScope: "private", ttlMs: expect.any(Number) });
  expect(headers.has("mcp-session-id")).toBe(false);
});

test("Patchbay's own tools say whether they read or destroy", async () => {
  const { result } = await rpcClient(admin, { path: "/mcp-proxy/patchbay" }).request("tools/list");

  expect(result.tools.length).toBeGreaterThan(0);
  for (const { annotations } of result.tools)
    expect(annotations).toMatchObject({
      readOnlyHint: expect.any(Boolean),
      destructiveHint: expect.any(Boolean),
    });
});

test("a notification is accepted with no body", async () => {
  expect(await post({ jsonrpc: "2.0", method: "notifications/initialized" })).toMatchObject({
    status: 202,
    raw: "",
  });
});

test("a batch is answered request by request", async () => {
  const batch = [
    ping,
    { jsonrpc: "2.0", method: "notifications/initialized" },
    { ...ping, id: 2, method: "none" },
  ];

  const response = await rpcClient(admin, { generation: "2025-03-26" }).post(batch);

  expect(await response.json()).toMatchObject([
    { id: 1, result: {} },
    { id: 2, error: { code: -32601 } },
  ]);
});

test("a session that Patchbay did not open gets a 404", async () => {
  expect((await post(ping, { "mcp-session-id": "made-up" })).status).toBe(404);
});

test("a method that MCP does not use gets a 405", async () => {
  expect((await gatewayFetch("/mcp", { method: "PUT", headers: admin.headers })).status).toBe(405);
});

describe("bad input is refused with its cause:", () => {
  test.each([
    ["", 400, -32700, "JSON"],
    ['{"jsonrpc":', 400, -32700, "JSON"],
    ["null", 400, -32600, "object"],
    ["[]", 400, -32600, "batch"],
    [{ ...ping, jsonrpc: "1.0" }, 400, -32600, '"jsonrpc"'],
    [{ ...ping, id: {} }, 400, -32600, '"id"'],
    [{ ...ping, method: 4 }, 400, -32600, '"method"'],
    [{ ...ping, params: [] }, 400, -32600, '"params"'],
    [{ ...ping, method: "constructor" }, 200, -32601, "constructor"],
    [{ ...ping, method: "tools/call" }, 200, -32602, '"name"'],
    [{ ...ping, method: "tools/call", params: { name: "a", arguments: "{}" } }, 200, -32602, '"arguments"'],
  ])("%j", async (body, status, code, cause) => {
    expect(await post(body)).toMatchObject({
      status,
      error: { code, message: expect.stringContaining(cause) },
    });
  });

  test.each([
    [{ "mcp-method": "tools/list" }, "Mcp-Method"],
    [{ "mcp-name": "another" }, "Mcp-Name"],
    [{ "mcp-protocol-version": "2025-11-25" }, "MCP-Protocol-Version"],
  ])("a 2026 call under the header %j", async (headers, cause) => {
    const error = { code: -32020, message: expect.stringContaining(cause) };
    expect(await modern(headers).call("docs__echo")).toMatchObject({ status: 400, error });
  });

  test("a version that is not spoken", async () => {
    const { status, error } = await post(ping, { "mcp-protocol-version": "2031-01-01" });
    expect([status, error.code, error.data.supported]).toEqual([
      400,
      -32022,
      expect.arrayContaining(["2026-07-28"]),
    ]);
  });

  test("a body over 8 MB, whether or not its length is declared", async () => {
    const text = JSON.stringify({ ...ping, params: { filler: "x".repeat(8 * 1024 * 1024) } });
    const undeclared = new Response(text).body.pipeThrough(new TransformStream());

    for (const body of [text, undeclared]) {
      const reply = await readReply(
        await gatewayFetch("/mcp", { method: "POST", headers: admin.headers, body }),
      );
      expect([reply.status, reply.error.message]).toEqual([413, expect.stringContaining("8 MB")]);
    }
  });

  test("arguments nested beyond all use", async () => {
    const team = await newWorkspace();
    const docs = await newServer(team, {}, { name: "docs" });
    const nested = "[".repeat(200_000) + "]".repeat(200_000);
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"docs__echo","arguments":{"a":${nested},"b":1.0}}}`;

    const { status, raw } = await readReply(await rpcClient(team).post(body));

    expect([status < 500, raw]).toEqual([true, expect.stringContaining("nested too deeply")]);
    expect(docs.received("tools/call")).toEqual([]);
  });
});

test("a batch in a session that Patchbay did not open gets a 404", async () => {
  const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
  expect((await rpcClient(admin).post([ping], { "mcp-session-id": "stranger" })).status).toBe(404);
});
