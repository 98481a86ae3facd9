import { describe, expect, test } from "vitest";
import { GENERATIONS, rpcClient } from "../../support/clients/rpc.ts";
import { sdkClient } from "../../support/clients/sdk.ts";
import { auditedCalls, newKey, newServer, newWorkspace } from "../../support/setup.ts";
import { resultReply } from "../../support/upstream/start.ts";

const BIG = "9007199254740993";

async function teamWith(options) {
  const team = await newWorkspace();
  return { team, docs: await newServer(team, options, { name: "docs" }) };
}

describe.each(GENERATIONS)("a %s client", (generation) => {
  const upstreams = ["stateless", "sessions", "modern"].flatMap((kind) =>
    ["json", "sse"].map((reply) => [kind, reply]),
  );

  test.each(upstreams)(
    "of the SDK uses a %s server that answers in %s, on every endpoint",
    async (kind, reply) => {
      const { team } = await teamWith({ kind, reply });
      const key = await newKey(team, { grants: ["docs@add+fail"] });

      for (const [path, prefix] of [
        ["/mcp", "docs__"],
        [`/mcp/${team.name}`, "docs__"],
        ["/mcp-proxy/docs", ""],
      ]) {
        const client = await sdkClient(key, { generation, path });
        const call = (name, args) => client.callTool({ name: prefix + name, arguments: args });

        expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
          `${prefix}add`,
          `${prefix}fail`,
        ]);
        expect((await call("add", { a: 2, b: 3 })).content).toEqual([{ type: "text", text: "5" }]);
        expect(await call("fail")).toMatchObject({ isError: true, content: [{ text: "It went wrong" }] });
        await expect(call("echo")).rejects.toMatchObject({ code: -32602 });
      }
    },
  );

  describe.concurrent.each(["sessions", "modern"])("and a %s server", (kind) => {
    test("exchange every field and digit as they were written", async () => {
      const result = `"content":[{"type":"image","data":"AAAA","mimeType":"image/png"},{"type":"resource","resource":{"uri":"file:///a.bin","blob":"AAAA"}},{"type":"hologram"}],"structuredContent":{"id":${BIG},"price":1.10,"tiny":1e-400},"_meta":{"example.com/a":1},"unheardOf":null`;
      const { team, docs } = await teamWith({
        kind,
        script: { "tools/call": (message) => resultReply(message, `{${result}}`) },
      });
      const args = { id: JSON.rawJSON(BIG), text: 5, price: JSON.rawJSON("1.10"), lone: "\ud800" };
      const params = { name: "docs__echo", arguments: args, _meta: { "example.com/b": 2 }, extra: [] };

      const { raw } = await rpcClient(team, { generation }).request("tools/call", params, {
        id: JSON.rawJSON(BIG),
      });

      expect(raw).toContain(result);
      expect(raw).toContain(`"id":${BIG},"result"`);
      const [{ body, message }] = docs.received("tools/call");
      expect(body).toContain(JSON.stringify(args));
      expect(message.params).toMatchObject({ name: "echo", _meta: { "example.com/b": 2 }, extra: [] });
      expect((await auditedCalls(team))[0].arguments_json).toContain(BIG);
    });

    test("exchange a protocol error whole", async () => {
      const error = { code: 4029, message: "Slow down", data: { retryAfter: 3 } };
      const { team } = await teamWith({
        kind,
        script: { "tools/call": ({ id }) => Response.json({ jsonrpc: "2.0", id, error }) },
      });

      expect(await rpcClient(team, { generation }).call("docs__echo")).toMatchObject({
        status: 200,
        id: 1,
        error,
      });
      expect(await auditedCalls(team)).toMatchObject([{ outcome: "error", error_message: "Slow down" }]);
    });

    test("exchange a 5 MB image", async () => {
      const image = { type: "image", mimeType: "image/png", data: "QUJD".repeat(1_250_000) };
      const script = { "tools/call": (message) => resultReply(message, { content: [image] }) };
      const { team } = await teamWith({ kind, script });

      const { result } = await rpcClient(team, { generation }).call("docs__echo");

      expect(result.content[0].data === image.data).toBe(true);
      if (generation === "2026-07-28") expect(result.resultType).toBe("complete");
    });

    test("share no header but the trace context", async () => {
      const { team, docs } = await teamWith({ kind });
      const headers = { cookie: "session=private", "x-forwarded-for": "private", "x-api-key": "private" };

      await rpcClient(team, { generation, headers }).call("docs__echo");

      const sent = JSON.stringify(docs.requests.map(({ headers, body }) => [headers, body]));
      expect(docs.received("tools/call")).toHaveLength(1);
      for (const text of ["private", team.key, team.name]) expect(sent).not.toContain(text);
    });
  });

  test("gets the text of an error that lacks the promised structured content", async () => {
    const outputSchema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
    const run = () => ({ isError: true, content: [{ type: "text", text: "No such row" }] });
    const { team } = await teamWith({ tools: [{ name: "count", outputSchema, run }] });

    expect((await rpcClient(team, { generation }).call("docs__count")).text).toBe("No such row");
  });

  test("has its call mirrored into the headers that a 2026 server checks", async () => {
    const properties = {
      region: { type: "string", "x-mcp-header": "Region" },
      dry: { type: "boolean", "x-mcp-header": "Dry" },
    };
    const { team, docs } = await teamWith({
      kind: "modern",
      tools: [{ name: "files.read", inputSchema: { type: "object", properties } }],
    });
    const client = await sdkClient(await newKey(team, { grants: ["docs"] }), { generation });
    const [{ name }] = (await client.listTools()).tools;

    const result = await client.callTool({ name, arguments: { region: "Zürich" } });

    const [{ headers }] = docs.received("tools/call");
    expect(result.isError).toBeUndefined();
    expect(headers).toMatchObject({
      "mcp-name": "files.read",
      "mcp-param-region": "=?base64?WsO8cmljaA==?=",
    });
    expect(headers).not.toHaveProperty("mcp-param-dry");
  });
});

test("a call's trace context reaches the server", async () => {
  const { team, docs } = await teamWith();
  const headers = {
    traceparent: "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
    tracestate: "a=1",
  };

  await rpcClient(team, { headers }).call("docs__echo");

  expect(docs.received("tools/call")[0].headers).toMatchObject(headers);
});

test.each(GENERATIONS.flatMap((generation) => ["stateless", "modern"].map((kind) => [generation, kind])))(
  "trace context in a %s call's _meta reaches a %s server, through search mode too",
  async (generation, kind) => {
    const { team, docs } = await teamWith({ kind });
    const _meta = {
      traceparent: `00-${"1".repeat(32)}-${"2".repeat(16)}-01`,
      tracestate: "a=1",
      baggage: "b=2",
    };
    const client = rpcClient(team, { generation, path: "/mcp?tools=search" });

    await client.request("tools/call", { name: "docs__echo", _meta });
    await client.request("tools/call", { name: "call_tool", arguments: { name: "docs__echo" }, _meta });

    expect(docs.received("tools/call").map(({ message }) => message.params._meta)).toMatchObject([
      _meta,
      _meta,
    ]);
  },
);
