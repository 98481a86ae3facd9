import { describe, expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { GENERATIONS, rpcClient } from "../../support/clients/rpc.ts";
import { sdkClient } from "../../support/clients/sdk.ts";
import { silence } from "../../support/http/replies.ts";
import { newKey, newServer, newWorkspace, runCron } from "../../support/setup.ts";
import { resultReply, startUpstream } from "../../support/upstream/start.ts";

const named = (...names) => names.map((name) => ({ name }));
const numbered = (count) =>
  Array.from({ length: count }, (_, n) => ({ name: `t${n}`, inputSchema: { type: "object" } }));
const sync = (team, input) => ok(team.post("/api/servers/docs/sync", input));
const listed = (actor) => rpcClient(actor).toolNames("docs_");

async function teamWith(options, name = "docs") {
  const team = await newWorkspace();
  return { team, docs: await newServer(team, options, { name }) };
}

describe.concurrent("a sync", () => {
  test("reads every page, and a failure on the second deletes nothing", async () => {
    const tools = numbered(101);
    const inPages = (message) => {
      const end = Number(message.params.cursor ?? 0) + 50;
      return resultReply(message, {
        tools: tools.slice(end - 50, end),
        nextCursor: end < 101 ? `${end}` : undefined,
      });
    };
    const { team, docs } = await teamWith({ script: { "tools/list": inPages } });
    expect(await listed(team)).toHaveLength(101);

    docs.script["tools/list"] = (message) => (message.params.cursor ? Response.error() : inPages(message));

    expect(await sync(team)).toMatchObject({ tool_count: 101, sync_error: expect.any(String) });
  });

  test("stops at a repeated cursor, with a warning and no duplicates", async () => {
    const forEver = (message) => resultReply(message, { tools: numbered(2), nextCursor: "again" });
    const { docs } = await teamWith({ script: { "tools/list": forEver } });

    expect(docs.registered).toMatchObject({ tool_count: 2, warnings: [expect.stringContaining("cursor")] });
  });

  test.each([
    ["a 401", () => new Response("", { status: 401 }), "needs_credential"],
    ["an empty list", (message) => resultReply(message, { tools: [] }), "up"],
    ["no list", (message) => resultReply(message, { tools: "soon" }), "down"],
    ["nonsense", () => new Response("{not json"), "down"],
  ])("that gets %s fails, and keeps the tools and the grants", async (_what, answer, health) => {
    const { team, docs } = await teamWith();
    const key = await newKey(team, { grants: ["docs@echo"] });
    docs.script["tools/list"] = answer;

    expect(await sync(team)).toMatchObject({
      health,
      tool_count: 3,
      sync_error: expect.any(String),
      synced_at: docs.registered.synced_at,
    });
    expect(await listed(key)).toEqual(["docs__echo"]);
    expect((await rpcClient(key).call("docs__echo", { text: "hi" })).text).toBe("hi");
  });

  test("follows a server that has moved to the other generation", async () => {
    const { team, docs } = await teamWith({ kind: "sessions" });
    await rpcClient(team).call("docs__echo");
    const upgraded = await startUpstream({ kind: "modern" });
    docs.script["*"] = (_message, { method, headers: { host: _host, ...headers }, body }) =>
      fetch(upgraded.url, { method, headers, body });

    expect(await sync(team)).toMatchObject({ generation: "2026" });
    expect((await rpcClient(team).call("docs__echo", { text: "hi" })).text).toBe("hi");
  });

  test("stores a thousand tools, and drops most of them again", async () => {
    const { team, docs } = await teamWith({ tools: numbered(1000) });
    expect(await listed(team)).toHaveLength(1000);

    docs.tools = numbered(1);

    expect(await sync(team)).toMatchObject({ tool_count: 1, sync_error: null });
  });

  test("believes an empty list when an admin says so", async () => {
    const { team, docs } = await teamWith();
    docs.tools = [];

    expect(await sync(team, { accept_empty: true })).toMatchObject({ tool_count: 0, sync_error: null });
  });

  test("gives look-alike tools names of their own, which no reordering or newcomer moves", async () => {
    const names = ["a.b", "a_b", "x__y", "repo/list", "1st", "mcp:verb", "größe", "__proto__"];
    const { team, docs } = await teamWith({ tools: named(...names) });
    const routes = async () => {
      const reached = async (name) => [(await rpcClient(team).call(name)).text.split(" ")[0], name];
      return new Map(await Promise.all((await listed(team)).map(reached)));
    };
    const before = await routes();
    expect([...before.keys()].sort()).toEqual(names.toSorted());
    expect([...before.values()].join("")).toMatch(/^[\w-]+$/);

    docs.tools = named("a/b", before.get("a.b").slice("docs__".length), ...names.toReversed());
    await sync(team);

    const after = await routes();
    expect(after.size).toBe(names.length + 2);
    expect(new Map(names.map((name) => [name, after.get(name)]))).toEqual(before);
  });

  test("shortens a long name, shows the admin the mapping, and calls by the original", async () => {
    const name = "get_reservation_purchase_recommendation";
    const { team, docs } = await teamWith({ tools: named(name) }, "billing-cost-management");
    const [{ published_name }] = docs.registered.tools;

    expect(published_name.length).toBeLessThanOrEqual(48);
    expect((await rpcClient(team).call(published_name)).text).toBe(`${name} {}`);
    expect(await rpcClient(team, { path: `/mcp-proxy/${docs.name}` }).toolNames()).toEqual([name]);
  });

  test("keeps every field of a definition, known or not, and the digits of its numbers", async () => {
    const tool = {
      name: "report",
      title: "Report",
      description: "> Quoted | piped `code` <b>&amp;</b>\n'; drop table entries; --",
      inputSchema: {
        type: "object",
        properties: { id: { type: "integer", maximum: JSON.rawJSON("9223372036854775807") } },
      },
      outputSchema: { type: "object", properties: { total: { type: "number" } } },
      annotations: { readOnlyHint: true, vendorHint: 1 },
      _meta: { "example.com/tier": "gold" },
      unheardOf: [null, { deep: true }],
    };
    const { team } = await teamWith({
      script: { "tools/list": (message) => resultReply(message, { tools: [tool] }) },
    });

    for (const generation of GENERATIONS) {
      const { raw } = await rpcClient(team, { generation, path: "/mcp-proxy/docs" }).request("tools/list");
      expect(raw).toContain(JSON.stringify(tool));
    }
  });
});

test.each(GENERATIONS)(
  "bad tools are repaired or held back, and a %s client gets the rest",
  async (generation) => {
    const branch = (name) => ({
      type: "object",
      properties: { [name]: { type: "string" } },
      required: [name],
    });
    const tools = [
      ...numbered(30),
      { name: "either", inputSchema: { anyOf: [branch("id"), branch("url")] } },
      { name: "untyped", inputSchema: {}, outputSchema: { properties: { n: { type: "number" } } } },
      { name: "bare", description: null },
      { name: "invalid", inputSchema: { type: "object", properties: { n: { type: "float" } } } },
      { name: "scalar", inputSchema: { type: "string" } },
      { description: "Has no name" },
      null,
    ];
    const { team, docs } = await teamWith({
      script: { "tools/list": (message) => resultReply(message, { tools }) },
    });

    const list = (await (await sdkClient(team, { generation, path: "/mcp-proxy/docs" })).listTools()).tools;

    expect(list).toHaveLength(33);
    expect(list.find(({ name }) => name === "either").inputSchema).toEqual({
      type: "object",
      properties: { id: { type: "string" }, url: { type: "string" } },
      required: [],
    });
    expect(docs.registered.tools.filter(({ held_back }) => held_back)).toMatchObject([
      { name: "invalid", held_back: expect.stringContaining('"float" is not a type') },
      { name: "scalar", held_back: expect.stringContaining("inputSchema") },
    ]);
  },
);

test("a definition may have 512 KB and 256 levels, and one past either is held back alone", async () => {
  const tool = (name, extra) => `{"name":"${name}","inputSchema":{"type":"object"},"extra":${extra}}`;
  const deep = (name, levels, inner = "") =>
    tool(name, "[".repeat(levels - 1) + inner + "]".repeat(levels - 1));
  const long = (name, length) => tool(name, `"${"a".repeat(length - tool(name, '""').length)}"`);
  const tools = [
    deep("a", 256, `${"0,".repeat(200_000)}0`),
    deep("b", 257),
    deep("c", 2000),
    long("d", 512 * 1024),
    long("e", 512 * 1024 + 1),
  ];
  const { team, docs } = await teamWith({});
  docs.script["tools/list"] = ({ id }) =>
    new Response(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":{"tools":[${tools}]}}`, {
      headers: { "content-type": "application/json" },
    });

  const reasons = (await sync(team)).tools.map(({ held_back }) => held_back?.match(/256 levels|512 KB/)[0]);

  expect(reasons).toEqual([undefined, "256 levels", "256 levels", undefined, "512 KB"]);
  expect(await listed(team)).toEqual(["docs__a", "docs__d"]);
  const { changes } = await ok(team.get("/api/servers/docs/changes"));
  expect(changes.find(({ tool }) => tool === "a").diff).toContain("[0,0,0,");
});

test("the cron syncs enabled servers side by side, whatever the others do", async () => {
  const team = await newWorkspace();
  const [one, two, broken, disabled] = await Promise.all([1, 2, 3, 4].map(() => newServer(team)));
  await ok(team.patch(`/api/servers/${disabled.name}`, { enabled: false }));
  disabled.requests.length = 0;
  broken.script["*"] = () => Response.error();
  // Neither lists its tools until the other has been asked too.
  const asked = [one, two].map(() => Promise.withResolvers());
  for (const [index, server] of [one, two].entries()) {
    server.tools = named("fresh");
    server.script["tools/list"] = () => {
      asked[index].resolve();
      return asked[1 - index].promise;
    };
  }

  await runCron();

  for (const { name } of [one, two])
    expect(await rpcClient(team).toolNames(name)).toEqual([`${name}__fresh`]);
  expect(await ok(team.get(`/api/servers/${broken.name}`))).toMatchObject({ health: "down", tool_count: 3 });
  expect(disabled.requests).toEqual([]);
});

test("sick servers delay no handshake or list, and only calls to them fail, by name", async () => {
  const team = await newWorkspace();
  const [well, dead, silent] = await Promise.all([
    newServer(team, {}, { name: "well" }),
    newServer(team, {}, { name: "dead" }),
    newServer(team, { kind: "modern" }, { name: "silent", timeout_ms: 300 }),
  ]);
  await dead.stop();
  silent.script["*"] = silence;
  const contacts = well.requests.length + silent.requests.length;
  const client = rpcClient(await newKey(team, { grants: ["well", "dead", "silent"] }));

  await client.initialize();
  expect(await client.toolNames()).toHaveLength(9);
  expect(well.requests.length + silent.requests.length).toBe(contacts);

  const [fine, ...failed] = await Promise.all(
    ["well", "dead", "silent"].map((name) => client.call(`${name}__echo`, { text: "hi" })),
  );
  expect(fine.text).toBe("hi");
  expect(failed.map(({ text }) => JSON.parse(text))).toEqual([
    { code: "upstream_unreachable", error: expect.stringContaining('"dead"') },
    { code: "timeout", error: expect.stringContaining('"silent"') },
  ]);
});
