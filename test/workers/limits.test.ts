// Each row of docs/limits.md, just within and just past.
// Every operation's fields are in test/core/calls/bounds.unit.test.ts.

import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { operations } from "../../core/catalogue.ts";
import { app } from "../../workers/app.ts";
import worker from "../../workers/index.ts";
import { openShop } from "../core/payments/shop.ts";
import { newAgent, useTool } from "../support/agents.ts";
import { gatewayFetch, ORIGIN, ok } from "../support/clients/rest.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { endless } from "../support/http/replies.ts";
import { serve } from "../support/http/serve.ts";
import { useMailbox } from "../support/people.ts";
import { newCredential, newServer, newWorkspace, unique, useSettings } from "../support/setup.ts";
import { newPerson } from "../support/signed-in.ts";
import { newVendor } from "../support/upstream/oauth.ts";
import { resultReply } from "../support/upstream/start.ts";

const MEGABYTE = 1024 * 1024;
const nested = (levels: number) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);
const padded = (value: object, bytes: number) => JSON.stringify(value).padEnd(bytes);
const PING = { jsonrpc: "2.0", id: 1, method: "ping" };

test("no route reads on past 8 MB of a body, whoever sends it", async () => {
  const team = await newWorkspace();
  const { cookie } = await newPerson(team);
  const declared = new Set(operations.map(({ route }) => route));
  const routes = new Set(app.routes.map(({ method, path }) => `${method.replace("ALL", "POST")} ${path}`));
  const others = [...routes].filter((route) => !route.startsWith("GET ") && !declared.has(route));
  const chunk = new Uint8Array(MEGABYTE).fill(97);
  const headers = {
    ...team.headers,
    cookie,
    origin: ORIGIN,
    "content-type": "application/x-www-form-urlencoded",
  };

  for (const route of [...others, "POST /mcp", "POST /api/agents", "POST /api/skills"]) {
    const [method, path] = route.replace(/:\w+(\{.*?\})?\??|\*/g, "1").split(" ");
    let read = 0;
    const pull = (body) => (++read > 12 ? body.close() : body.enqueue(chunk));
    const request = new Request(ORIGIN + path, { method, headers, body: new ReadableStream({ pull }) });

    const response = await worker.fetch(request, env, createExecutionContext());

    expect(read, route).toBeLessThan(12);
    expect(response.status, route).toBeLessThan(500);
  }
  expect(others.length).toBeGreaterThan(100);
}, 120_000);

test("an MCP request may have 8 MB, 256 levels, an id and a method of 1,000 characters, and 20 messages", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team, {}, { name: "docs" });
  const client = rpcClient(team);
  const post = async (body: string | object) => (await client.post(body)).text();
  // The message, its params and their arguments are three levels.
  const atDepth = (levels: number) => ({ text: "hi", a: nested(levels - 3) });
  const asText = { name: "docs__echo", arguments: JSON.stringify({ a: nested(256) }) };

  expect(await post(padded(PING, 8 * MEGABYTE))).toContain('"result"');
  expect(await post(padded(PING, 8 * MEGABYTE + 1))).toContain("limit of 8 MB");
  expect((await client.call("docs__echo", atDepth(256))).text).toBe("hi");
  expect((await client.call("docs__echo", atDepth(257))).raw).toContain("256 levels");
  expect((await rpcClient(team, { path: "/mcp?tools=search" }).call("call_tool", asText)).raw).toContain(
    "256 levels",
  );
  expect(await post({ ...PING, id: "a".repeat(1000) })).toContain('"result"');
  expect(await post({ ...PING, id: "a".repeat(1001) })).toContain("1000 characters");
  expect((await client.request("a".repeat(1000))).error.code).toBe(-32601);
  expect((await client.request("a".repeat(1001))).raw).toContain("1000 characters");
  expect(JSON.parse(await post(new Array(20).fill(PING)))).toHaveLength(20);
  expect(await post(new Array(21).fill(PING))).toContain("1 to 20 messages");
  expect((await client.call("a".repeat(3 * MEGABYTE))).raw.length).toBeLessThan(2000);
  expect(docs.received("tools/call")).toHaveLength(1);
});

test("an operation takes texts of 2,000 characters, 100,000 entries and 64 levels, over MCP and over REST", async () => {
  const team = await newWorkspace();
  const overMcp = async (input: object) => (await rpcClient(team).call("stop_agent", input)).raw;
  const overRest = async (input: object) => (await team.post("/api/servers/detect", input)).text;
  const edges = [
    ["100000 entries", (past: number) => ({ a: new Array(100_000 + past).fill(0) })],
    ["64 levels", (past: number) => ({ a: nested(63 + past) })],
  ] as const;

  for (const send of [overMcp, overRest]) {
    for (const [limit, input] of edges) {
      expect(await send(input(0))).toContain("Required");
      expect(await send(input(1))).toContain(limit);
    }
    expect(await send({ a: "a".repeat(MEGABYTE - 8) })).toContain("Required");
    expect(await send({ a: "a".repeat(MEGABYTE - 7) })).toContain("limit of 1 MB");
  }
  expect(await overMcp({ name: "a".repeat(2000) })).not.toContain("characters");
  expect(await overMcp({ name: "a".repeat(2001) })).toContain("2000 characters");
  expect((await team.get(`/api/agents/${"a".repeat(2000)}`)).text).not.toContain("characters");
  expect((await team.get(`/api/agents/${"a".repeat(2001)}`)).text).toContain("2000 characters");
  const { body } = await team.post("/api/agents/a/fan-out", { tasks: new Array(21).fill(0) });
  expect(Object.keys(body.fields)).toHaveLength(20);
});

test("each other way in reads a body of just its limit, and refuses one more byte, declared or not", async () => {
  useSettings({ MCP_INLINE_AUTH_ENABLED: "true" });
  const { team, agent, url: paidUrl } = await openShop();
  const { config } = await useTool(team, "set_agent_a2a_exposure", { agent_name: agent.name, enabled: true });
  const { cookie } = await newPerson(team);
  const form = { origin: ORIGIN, "content-type": "application/x-www-form-urlencoded" };
  const ways = [
    ["/keyless/mcp", "1 MB", {}],
    ["/api/agents", "1 MB", team.headers],
    ["/api/configuration/apply", "1 MB", team.headers],
    ["/api/skills/library", "8 MB", team.headers],
    [`${agent.path}/fan-out`, "8 MB", team.headers],
    ["/sign-in/key", "1 MB", form],
    ["/workspace/enter", "1 MB", form],
    ["/keys/_new", "1 MB", { ...form, cookie }],
    ["/oauth/token", "16 KB", {}],
    ["/oauth/register", "16 KB", {}],
    ["/oauth/revoke", "16 KB", {}],
    [config.url, "1 MB", team.headers],
    [paidUrl, "1 MB", { "payment-signature": "a" }],
    ["/channels/slack/a", "1 MB", {}],
    ["/channels/telegram/a", "1 MB", {}],
    ["/phone/a/status", "1 MB", {}],
    ["/phone/a/turns/1", "1 MB", {}],
  ] as const;

  for (const [path, limit, headers] of ways) {
    const size = Number.parseInt(limit, 10) * (limit.endsWith("MB") ? MEGABYTE : 1024);
    for (const asBody of [
      String,
      (text: string) => new Blob([text]).stream().pipeThrough(new TransformStream()),
    ]) {
      const send = (bytes: number) =>
        gatewayFetch(path, { method: "POST", headers, body: asBody(padded([], bytes)) });
      const [within, past] = [await send(size), await send(size + 1)];

      expect(await within.text(), path).not.toContain("over the limit");
      expect(within.status, path).toBeLessThan(500);
      expect([past.status, await past.text()], path).toEqual([
        413,
        expect.stringContaining(`limit of ${limit}`),
      ]);
    }
  }
});

test("a URL may have 16 KB", async () => {
  const ofLength = (length: number) => gatewayFetch(`${ORIGIN}/health?`.padEnd(length, "a"));

  expect((await ofLength(16 * 1024)).status).toBe(200);
  expect(await (await ofLength(16 * 1024 + 1)).json()).toMatchObject({
    error: "The URL is over the limit of 16 KB.",
  });
});

test("YAML may have 200,000 words and signs, and 1,000 aliases", async () => {
  const team = await newWorkspace();
  const refusal = async (text: string) =>
    (await team.post("/api/configuration/apply", text)).body.error ?? "";
  // Three words and signs, and then comments.
  const words = (count: number) => `version: 1\n${"#\n".repeat(count - 3)}`;
  const aliases = (count: number) =>
    Array.from({ length: count }, (_, at) => `- [&a${at} 1, *a${at}]`).join("\n");

  expect(await refusal(words(200_000))).toBe("");
  expect(await refusal(words(200_001))).toContain("200000 words and signs");
  expect(await refusal(aliases(1000))).toContain("expected object");
  expect(await refusal(aliases(1001))).toContain("1000 aliases");
});

test("a server may list 200 pages, and 8 MB of definitions", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team);
  async function sync(pages: number, toolsOn: (page: number) => object[]) {
    docs.script["tools/list"] = (message) => {
      const page = Number(message.params.cursor ?? 1);
      return resultReply(message, {
        tools: toolsOn(page),
        nextCursor: page < pages ? `${page + 1}` : undefined,
      });
    };
    return ok(team.post(`/api/servers/${docs.name}/sync`));
  }
  const tool = (page: number, length = 0) => {
    const bare = { name: `t${page}`, description: "", inputSchema: { type: "object" } };
    return [{ ...bare, description: "a".repeat(Math.max(0, length - JSON.stringify(bare).length)) }];
  };

  expect(await sync(200, tool)).toMatchObject({ tool_count: 200, sync_error: null });
  expect((await sync(201, tool)).sync_error).toContain("more than 200 pages");
  expect(await sync(32, (page) => tool(page, MEGABYTE / 4))).toMatchObject({
    tool_count: 32,
    sync_error: null,
  });
  expect((await sync(32, (page) => tool(page, MEGABYTE / 4 + 1))).sync_error).toContain("more than 8 MB");
});

const INITIALIZE = { ...PING, method: "initialize", params: { protocolVersion: "2025-11-25" } };

test.for([
  ["POST", "/sign-in/email"],
  ["POST", "/sign-in/code"],
  ["POST", "/sign-in/key"],
  ["GET", "/sign-in/sso"],
  ["POST", "/workspace/sign-in/email"],
  ["POST", "/workspace/sign-in/code"],
  ["POST", "/workspace/enter"],
  ["GET", "/oauth/authorize"],
  ["POST", "/oauth/register"],
  ["POST", "/keyless/mcp"],
  ["POST", "/api/paid/nobody/chat"],
])("one network may %s %s 60 times a minute", async ([method, path]) => {
  useSettings({ MCP_INLINE_AUTH_ENABLED: "true" });
  const [network, other] = crypto
    .getRandomValues(new Uint32Array(2))
    .values()
    .map((n) => `2001:db8:${n.toString(16).padStart(8, "0").replace(/.{4}/, "$&:")}`);
  async function from(address: string) {
    const headers = { "cf-connecting-ip": address, origin: ORIGIN };
    const response = await gatewayFetch(path, {
      method,
      headers,
      body: method === "POST" ? JSON.stringify(INITIALIZE) : null,
    });
    return { status: response.status, text: await response.text() };
  }

  const within = await Promise.all(Array.from({ length: 60 }, (_, host) => from(`${network}::${host}`)));

  expect(within.map(({ status }) => status)).not.toContain(429);
  expect(await from(`${network}::ffff`)).toEqual({
    status: 429,
    text: expect.stringContaining("60 a minute"),
  });
  expect((await from(`${other}::1`)).status).toBe(within[0].status);
});

test("a mail service and a Git host are not read for ever", async () => {
  const { url } = await serve(() => endless("application/json", "{"));
  const { origin } = new URL(url);
  useSettings({ PATCHBAY_GITHUB_API_URL: origin });
  await useMailbox(() => new Response(endless("application/json", "{").body, { status: 500 }));
  const team = await newWorkspace();
  const source = await team.post("/api/skills/sources", { name: "shared", repository: "acme/skills" });

  expect(source.text).toContain("did not name a commit");
  expect((await team.post("/api/invitations", { email: `${unique("new")}@example.com` })).text).toContain(
    "500 with over 1 MB",
  );
});

test("a vendor's reply is read up to just its limit", async () => {
  let size = 0;
  const { origin } = new URL((await serve(() => new Response(padded({}, size)))).url);
  useSettings({
    A2A_OUTBOUND_ENABLED: "true",
    PATCHBAY_TELEGRAM_API_URL: origin,
    OIDC_ISSUER: origin,
    OIDC_CLIENT_ID: "a",
  });
  const team = await newWorkspace();
  const agent = await newAgent(team);
  const credential = await newCredential(team, { token: "the-token" });
  await ok(team.put("/api/native-servers/figma", { enabled: true, credential, base_url: origin }));
  await useTool(team, "register_a2a_endpoint", { name: "partner", url: origin });
  const script = { "oauth-authorization-server": () => new Response(padded({}, size)) };
  const vendor = await newVendor(team, { script });
  const a2aCall = () => ({
    agent_name: agent.name,
    endpoint: "partner",
    message: "Hi",
    dedup_label: unique("a"),
  });
  const askers = {
    "an identity provider": [1, async () => (await gatewayFetch("/sign-in/sso")).text()],
    "an authorization server": [1, () => team.post(`/api/servers/${vendor.name}/connect`)],
    "a remote agent": [1, () => rpcClient(team).call("call_a2a_agent", a2aCall())],
    Telegram: [10, () => team.put(`${agent.path}/channels/telegram`, { bot_token: "123456:ABC-def" })],
    Figma: [16, () => rpcClient(team).call("figma__file_structure", { file: "Abc123" })],
  } as const;

  for (const [name, [megabytes, ask]] of Object.entries(askers)) {
    size = megabytes * MEGABYTE;
    expect(JSON.stringify(await ask()), name).not.toContain(" MB");
    size += 1;
    expect(JSON.stringify(await ask()), name).toContain(` ${megabytes} MB`);
  }
});

test("a result that is nested beyond all use is passed on as it came", async () => {
  const team = await newWorkspace();
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  const answer = ({ id }) =>
    new Response(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":{"content":[],"a":${deep}}}`, {
      headers: { "content-type": "application/json" },
    });
  const script = { "tools/call": answer };
  await newServer(team, { script }, { name: "docs" });

  const { status, raw } = await rpcClient(team).call("docs__echo", { text: "hi" });

  expect(status).toBe(200);
  expect(raw.includes(deep)).toBe(true);
});

test("an A2A request may have 256 levels", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team);
  const { config } = await useTool(team, "set_agent_a2a_exposure", { agent_name: "worker", enabled: true });
  async function atDepth(levels: number) {
    // The request, its params, the message, its parts, the part and its data are six levels.
    const message = {
      messageId: "a",
      role: "user",
      parts: [{ kind: "data", data: { a: nested(levels - 6) } }],
    };
    return (await team.post(config.url, { ...PING, method: "message/send", params: { message } })).body;
  }

  expect((await atDepth(257)).error).toEqual({
    code: -32600,
    message: expect.stringContaining("256 levels"),
  });
  expect(agent.model.prompts).toEqual([]);
  expect((await atDepth(256)).result.status.state).toBe("completed");
});

const OFFER = { hostname: "a", platform: "a", abilities: {} };
const inPieces = (text: string) => [
  ...Array.from({ length: Math.ceil(text.length / MEGABYTE) }, (_, at) =>
    Buffer.from(text.slice(at * MEGABYTE, (at + 1) * MEGABYTE)),
  ),
  "",
];

/** Connects as a runner, which Patchbay asks what it offers. */
async function answerAsRunner(framesOf: (reply: object) => (string | Uint8Array)[]) {
  const team = await newWorkspace();
  const { token } = await ok(team.post("/api/runners", { name: "workshop" }));
  const headers = { authorization: `Bearer ${token}`, upgrade: "websocket" };
  const { webSocket: socket } = await gatewayFetch("/runner/link", { headers });
  const closed = new Promise((resolve) =>
    socket.addEventListener("close", ({ code, reason }) => resolve([code, reason])),
  );
  const answer = ({ data }) => {
    for (const frame of framesOf({ id: JSON.parse(data).id, output: OFFER })) socket.send(frame);
  };
  socket.addEventListener("message", answer, { once: true });
  socket.accept();
  return { team, socket, closed };
}

test("a runner's message may have 30 MB and 256 levels", async () => {
  const { team, socket } = await answerAsRunner((reply) =>
    inPieces(padded({ ...reply, a: nested(255) }, 30 * MEGABYTE)),
  );

  await expect.poll(async () => (await team.get("/api/runners/workshop")).text).toContain('"hostname":"a"');
  socket.close();
});

test.for([
  ["is not JSON", 1007, "not JSON", () => ["{"]],
  ["has 257 levels", 1007, "256 levels", (reply) => [JSON.stringify({ ...reply, a: nested(256) })]],
  ["is over 30 MB in pieces", 1009, "30 MB", (reply) => inPieces(padded(reply, 30 * MEGABYTE + 1))],
  ["is over 30 MB in one frame", 1009, "30 MB", (reply) => [padded(reply, 30 * MEGABYTE + 1)]],
] as const)("a runner whose message %s is disconnected", async ([, code, reason, framesOf]) => {
  const { closed } = await answerAsRunner(framesOf);

  expect(await closed).toEqual([code, expect.stringContaining(reason)]);
});
