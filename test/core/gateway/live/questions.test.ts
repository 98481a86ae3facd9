import { describe, expect, test } from "vitest";
import { eventsOf } from "../../../support/clients/events.ts";
import { ok } from "../../../support/clients/rest.ts";
import { GENERATIONS, rpcClient } from "../../../support/clients/rpc.ts";
import { sdkClient } from "../../../support/clients/sdk.ts";
import { newKey, newServer, newUser, newWorkspace } from "../../../support/setup.ts";
import { ASKERS, asking, NAME_FORM, ROOTS, SAMPLE } from "../../../support/upstream/asking.ts";

const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };
const ACCEPT = { action: "accept", content: { name: "Ada" } };
const RESPONSES = {
  [NAME_FORM.method]: ACCEPT,
  [SAMPLE.method]: { role: "assistant", content: { type: "text", text: "hi" }, model: "m" },
  [ROOTS.method]: { roots: [{ uri: "file:///project" }] },
};

async function setUp(options, fields = {}) {
  const team = await newWorkspace();
  const server = await newServer(team, options, fields);
  const user = await newUser(team, { grants: [server.name] });
  const params = { name: `${server.name}__ask`, arguments: { questions: [NAME_FORM] } };
  return { team, server, user, params };
}

async function connected(actor, generation, declared: object = capabilities) {
  const client = rpcClient(actor, { generation, capabilities: declared });
  if (generation === "2025-11-25") await client.initialize();
  return client;
}

const retryOf = (params, { inputRequests, requestState }) => ({
  ...params,
  requestState,
  inputResponses: { [Object.keys(inputRequests)[0]]: ACCEPT },
});

describe.each(ASKERS)("a server that asks by %s", (how) => {
  test.each(GENERATIONS)("gets a %s client's input, completion and roots", async (generation) => {
    const { user, params } = await setUp(asking(how));
    const client = await sdkClient(user, { generation, capabilities });
    if (generation === "2025-11-25") client.fallbackRequestHandler = async ({ method }) => RESPONSES[method];
    else
      for (const [method, response] of Object.entries(RESPONSES))
        client.setRequestHandler(method, () => response);

    const result = await client.callTool({ ...params, arguments: { questions: [NAME_FORM, SAMPLE, ROOTS] } });

    expect(JSON.parse(result.content[0].text)).toEqual(Object.values(RESPONSES));
  });

  test.each(GENERATIONS)(
    "fails at once, with the reason, if a %s client cannot answer",
    async (generation) => {
      const { user, params } = await setUp(asking(how));
      const reply = await (await connected(user, generation, { sampling: {} })).request("tools/call", params);
      expect(reply.result?.isError ?? reply.error.code === -32021).toBe(true);
      expect(reply.raw).toMatch(/elicitation/);
    },
  );
});

describe.each(["sessions", "modern"] as const)("with a %s server", (how) => {
  test("a requestState serves only its own caller and arguments", async () => {
    const { team, user, params } = await setUp(asking(how));
    const client = await connected(user, "2026-07-28");
    const retry = retryOf(params, (await client.request("tools/call", params)).result);
    const other = await connected(await newKey(team), "2026-07-28");

    const refused = [
      await other.request("tools/call", retry),
      await client.request("tools/call", { ...retry, arguments: { questions: [SAMPLE] } }),
      await client.request("tools/call", { ...retry, requestState: `${retry.requestState}x` }),
    ];

    expect(refused.map(({ error }) => error?.code)).toEqual([-32602, -32602, -32602]);
    expect((await client.request("tools/call", retry)).text).toBe(JSON.stringify([ACCEPT]));
  });

  test("a 2026 client's next round is refused once the grant is gone", async () => {
    const { team, user, params } = await setUp(asking(how));
    const client = await connected(user, "2026-07-28");
    const { result } = await client.request("tools/call", params);
    await ok(team.patch(`/api/users/${user.id}`, { grants: [] }));
    expect((await client.request("tools/call", retryOf(params, result))).error.message).toMatch(
      /Unknown tool/,
    );
  });

  test("a 2025 client's answer does not reach the server once the grant is gone", async () => {
    const { team, server, user, params } = await setUp(asking(how));
    const client = await connected(user, "2025-11-25");
    const events = eventsOf(await client.send("tools/call", params));
    const { id } = await events.first(NAME_FORM.method);
    await ok(team.patch(`/api/users/${user.id}`, { grants: [] }));

    await client.post({ jsonrpc: "2.0", id, result: ACCEPT });

    expect((await events.first()).result.content[0].text).toMatch(/Access denied/);
    expect(server.requests.filter(({ body }) => body.includes("Ada"))).toEqual([]);
  });

  test("only the session that was asked can answer", async () => {
    const { user, params } = await setUp(asking(how));
    const [client, other] = [await connected(user, "2025-11-25"), await connected(user, "2025-11-25")];
    const events = eventsOf(await client.send("tools/call", params));
    const { id } = await events.first(NAME_FORM.method);

    await other.post({ jsonrpc: "2.0", id, result: { action: "decline" } });
    await client.post({ jsonrpc: "2.0", id, result: ACCEPT });

    expect((await events.first()).result.content[0].text).toBe(JSON.stringify([ACCEPT]));
  });
});

test.each(GENERATIONS)(
  "a question on the session's stream is refused at once for a %s client that declared nothing",
  async (generation) => {
    const { user, params } = await setUp(asking("standalone"), { timeout_ms: 10_000 });
    const client = await connected(user, generation, {});
    const reply = await client.request("tools/call", { ...params, arguments: { questions: [SAMPLE] } });
    expect(reply.raw).toContain("No client can answer sampling/createMessage");
  },
);

test("a held call asks again for a missing response, and takes an answer once", async () => {
  const { server, user, params } = await setUp(asking("sessions"));
  const client = await connected(user, "2026-07-28");
  const retry = retryOf(params, (await client.request("tools/call", params)).result);

  expect((await client.request("tools/call", { ...retry, inputResponses: {} })).result.resultType).toBe(
    "input_required",
  );
  expect((await client.request("tools/call", retry)).result.resultType).toBe("complete");
  expect((await client.request("tools/call", retry)).error.code).toBe(-32602);
  expect(server.received("tools/call")).toHaveLength(1);
});

test("a held call that nobody comes back to is cancelled at the server's time-out", async () => {
  const { server, user, params } = await setUp(asking("sessions"), { timeout_ms: 1500 });
  await (await connected(user, "2026-07-28")).request("tools/call", params);
  await expect.poll(() => server.received("notifications/cancelled")).toHaveLength(1);
});

test("a question that the server takes back is taken back from the client", async () => {
  const { user, params } = await setUp(asking("sessions"));
  const client = await connected(user, "2025-11-25");
  const events = eventsOf(
    await client.send("tools/call", { ...params, arguments: { ...params.arguments, timeout: 1500 } }),
  );
  const { id } = await events.first(NAME_FORM.method);
  expect((await events.first("notifications/cancelled")).params.requestId).toBe(id);
});

test("a 2025 server's demand for a visit becomes a round for a 2026 client", async () => {
  const page = { mode: "url", url: "https://example.com/pay", message: "Pay first", elicitationId: "1" };
  let paid = false;
  const run = () => {
    if (paid) return "done";
    throw Object.assign(new Error("Pay first"), { code: -32042, data: { elicitations: [page] } });
  };
  const { user, params } = await setUp({ tools: [{ name: "ask", run }] });
  const client = await connected(user, "2026-07-28");

  const { result } = await client.request("tools/call", params);
  expect(Object.values(result.inputRequests)).toEqual([{ method: "elicitation/create", params: page }]);
  const unable = await (await connected(user, "2026-07-28", {})).request("tools/call", params);
  expect(unable.error).toMatchObject({ code: -32603, data: { upstream_code: -32042 } });

  paid = true;
  expect((await client.request("tools/call", retryOf(params, result))).text).toBe("done");
});
