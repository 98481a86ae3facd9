import { describe, expect, test } from "vitest";
import { ok } from "../../../support/clients/rest.ts";
import { GENERATIONS, rpcClient } from "../../../support/clients/rpc.ts";
import { sdkClient } from "../../../support/clients/sdk.ts";
import { auditedCalls, newKey, newServer, newUser, newWorkspace } from "../../../support/setup.ts";

const path = "/mcp?tools=search";
const THREE = ["search_tools", "describe_tool", "call_tool"];

const found = async (client, query, limit?) =>
  JSON.parse((await client.call("search_tools", { query, limit })).text).tools.map(({ name }) => name);

async function searchingDocs(options = {}, grants = ["docs"], generation?) {
  const team = await newWorkspace();
  const docs = await newServer(team, options, { name: "docs" });
  const key = await newKey(team, { grants });
  return { team, docs, key, client: rpcClient(key, { path, generation }) };
}

describe.each(GENERATIONS)("a %s client in search mode", (generation) => {
  test("finds, describes and calls a tool, which is audited under its own name", async () => {
    const { team, key } = await searchingDocs();
    const client = await sdkClient(key, { generation, path });
    const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(THREE);
    const [{ name }] = JSON.parse(await call("search_tools", { query: "adding numbers" })).tools;
    expect(JSON.parse(await call("describe_tool", { name })).inputSchema.properties).toHaveProperty("b");
    expect(await call("call_tool", { name, arguments: { a: 2, b: 3 } })).toBe("5");

    expect((await auditedCalls(team, {}, 3)).map(({ tool_name }) => tool_name).sort()).toEqual([
      "add",
      "describe_tool",
      "search_tools",
    ]);
    expect(await auditedCalls(team, { server: "docs" })).toMatchObject([{ arguments_json: '{"a":2,"b":3}' }]);
  });

  test("gets progress and a large result through call_tool", async () => {
    const text = "x".repeat(2_000_000);
    const run = async (_args, { notify, meta }) => {
      await notify("notifications/progress", { progressToken: meta.progressToken, progress: 1 });
      return text;
    };
    const { client } = await searchingDocs(
      { reply: "sse", tools: [{ name: "big", run }] },
      ["docs"],
      generation,
    );

    const params = { name: "call_tool", arguments: { name: "docs__big" }, _meta: { progressToken: "p" } };
    const reply = await client.request("tools/call", params);

    expect(reply.messages[0].params).toMatchObject({ progressToken: "p", progress: 1 });
    expect(reply.text === text).toBe(true);
  });

  test("reaches a tool that needs an argument mirrored into a header", async () => {
    const inputSchema = {
      type: "object",
      properties: { region: { type: "string", "x-mcp-header": "Region" } },
    };
    const offer = { kind: "modern", tools: [{ name: "sql", inputSchema }] };
    const { docs, client } = await searchingDocs(offer, ["docs"], generation);

    const reply = await client.call("call_tool", { name: "docs__sql", arguments: { region: "eu" } });

    expect(reply.text).toBe('sql {"region":"eu"}');
    expect(new Headers(docs.received("tools/call")[0].headers).get("mcp-param-region")).toBe("eu");
  });
});

test("inner arguments sent as JSON text are decoded once, with their numbers and strings intact", async () => {
  const { docs, client } = await searchingDocs();
  const args = '{"text":"{\\"a\\":1}","id":9007199254740993}';

  const reply = await client.call("call_tool", { name: "docs__echo", arguments: args });

  expect(reply.text).toBe('{"a":1}');
  expect(docs.received("tools/call")[0].body).toContain(args);
});

test("a bad use of the three tools is an error that names its cause, and reaches no server", async () => {
  const { team, docs, client } = await searchingDocs();
  const mistakes = [
    ["call_tool", { name: "docs__echo", arguments: '{"text":' }, "not JSON"],
    ["call_tool", { name: "docs__echo", arguments: "[1]" }, "Give an object"],
    ["call_tool", { name: "docs__echo", arguments: [1] }, "arguments"],
    ["call_tool", { name: "docs__echo", text: "beside the name" }, "text"],
    ["call_tool", {}, "name: Required"],
    ["describe_tool", { name: 1 }, "name"],
    ["search_tools", {}, "query: Required"],
    ["search_tools", { query: "echo", limit: 0 }, "limit"],
  ];

  for (const [name, args, cause] of mistakes) {
    const { result, text } = await client.call(name, args);
    expect(result.isError).toBe(true);
    expect(JSON.parse(text)).toMatchObject({ code: "invalid_input", error: expect.stringContaining(cause) });
  }
  expect(docs.received("tools/call")).toEqual([]);
  await auditedCalls(team, { outcome: "error" }, mistakes.length);
});

test("what is not granted can be neither found, described nor called, and answers as if it did not exist", async () => {
  const { team, docs, client } = await searchingDocs({}, ["docs@echo"]);

  expect(await found(client, "docs__add adds two numbers", 50)).toEqual(["docs__echo"]);
  for (const name of ["docs__add", "docs__none"]) {
    const error = { code: -32602, message: `Unknown tool: ${name}` };
    expect((await client.call("describe_tool", { name })).error).toEqual(error);
    expect((await client.call("call_tool", { name })).error).toEqual(error);
    expect((await client.call(name)).error).toEqual(error);
  }
  expect(docs.received("tools/call")).toEqual([]);
  await auditedCalls(team, { server: "docs", tool: "add", outcome: "denied" }, 2);
});

test("a tool's failure through call_tool is a failure in the audit, with nested secrets left out", async () => {
  const { team, client } = await searchingDocs();

  await client.call("call_tool", { name: "docs__fail", arguments: '{"login":{"password":"hunter2"}}' });
  await client.call("call_tool", { name: "docs__fail", arguments: '{"login":{"password":"hunter2"' });

  const calls = await auditedCalls(team, { outcome: "error" }, 2);
  expect(calls.map(({ tool_name }) => tool_name).sort()).toEqual(["call_tool", "fail"]);
  expect(JSON.stringify(calls)).not.toContain("hunter2");
});

test("a grant made mid-session is found and called with the list that the client already has", async () => {
  const team = await newWorkspace();
  const user = await newUser(team);
  const client = rpcClient(user, { path });
  await client.initialize();
  const before = await client.request("tools/list");
  expect(await found(client, "docs__echo")).not.toContain("docs__echo");

  await newServer(team, {}, { name: "docs" });
  await ok(team.patch(`/api/users/${user.id}`, { grants: ["docs"] }));

  expect((await found(client, "docs__echo"))[0]).toBe("docs__echo");
  expect((await client.call("call_tool", { name: "docs__echo", arguments: { text: "hi" } })).text).toBe("hi");
  expect((await client.request("tools/list")).result).toEqual(before.result);
});

test("with 1,000 tools the list is under 2% of the full one, and any of them is found", async () => {
  const tools = Array.from({ length: 1000 }, (_, index) => ({
    name: `t${index}`,
    description: `Does job${index}`,
  }));
  const { key, client } = await searchingDocs({ tools });

  const full = await rpcClient(key).request("tools/list");

  expect(full.result.tools).toHaveLength(1000);
  expect((await client.request("tools/list")).raw.length / full.raw.length).toBeLessThan(0.02);
  expect(await found(client, "job777")).toEqual(["docs__t777"]);
  expect(await found(client, "docs")).toHaveLength(5);
});

test("ranking understands identifiers, word forms and synonyms", async () => {
  const tools = ["listIssues", "delete_issue", "create_pull_request", "list_users"].map((name) => ({ name }));
  const { client } = await searchingDocs({ tools });

  expect(await found(client, "remove the tickets", 1)).toEqual(["docs__delete_issue"]);
  expect(await found(client, "listing issues", 1)).toEqual(["docs__listIssues"]);
  expect(await found(client, "open a PR", 1)).toEqual(["docs__create_pull_request"]);
  expect(JSON.parse((await client.call("search_tools", { query: "zebra" })).text)).toMatchObject({
    tools: [],
    servers: ["docs"],
  });
});

test("on a server's own endpoint it searches that server alone, under its own names", async () => {
  const { team } = await searchingDocs();
  await newServer(team);
  const client = rpcClient(team, { path: "/mcp-proxy/docs?tools=search" });

  expect(await found(client, "echo")).toEqual(["echo"]);
  expect((await client.call("call_tool", { name: "echo", arguments: { text: "hi" } })).text).toBe("hi");
});

test("the three tools exist only in search mode, and a misspelt mode is refused", async () => {
  const { key } = await searchingDocs();

  expect(await rpcClient(key).toolNames()).toEqual(["docs__add", "docs__echo", "docs__fail"]);
  expect((await rpcClient(key).call("search_tools", { query: "echo" })).error.code).toBe(-32602);
  const refused = await rpcClient(key, { path: "/mcp?tools=serach" }).request("tools/list");
  expect([refused.status, refused.raw]).toEqual([400, expect.stringContaining("?tools=search")]);
});
