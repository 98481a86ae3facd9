import { beforeAll, describe, expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { GENERATIONS } from "../support/clients/rpc.ts";
import { sdkClient } from "../support/clients/sdk.ts";
import { newKey } from "../support/make.ts";
import { startEverything } from "./support/everything.ts";
import { gatewayAt, type Patchbay, startPatchbay } from "./support/patchbay.ts";

const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };
const RESPONSES = {
  "elicitation/create": { action: "accept", content: { name: "Ada" } },
  "sampling/createMessage": { role: "assistant", content: { type: "text", text: "hi" }, model: "m" },
  "roots/list": { roots: [{ uri: "file:///project", name: "project" }] },
};
const CALLS = [
  ["echo", { message: "héllo \u2028 🎉" }],
  ["get-sum", { a: 0.1, b: 2e21 }],
  ["get-sum", { a: "not a number" }],
  ["get-tiny-image", {}],
  ["get-annotated-message", { messageType: "error", includeImage: true }],
  ["get-structured-content", { location: "Chicago" }],
  ["get-resource-links", { count: 3 }],
  ["get-roots-list", {}],
  ["trigger-long-running-operation", { duration: 1, steps: 3 }],
  ["trigger-sampling-request", { prompt: "Say hi" }],
  ["trigger-elicitation-request", {}],
] as const;

/** All that a client sees of the server, without what 2026 adds to every result. */
async function tour(actor, options) {
  const client = await sdkClient(actor, { ...options, capabilities });
  const modern = options.generation === "2026-07-28";
  if (modern)
    for (const [method, response] of Object.entries(RESPONSES))
      client.setRequestHandler(method, () => response);
  else client.fallbackRequestHandler = async ({ method }) => RESPONSES[method];
  const names = (items: { name: string }[]) => items.map(({ name }) => name).sort();
  const { resources } = await client.listResources();
  const results = [];
  for (const [name, args] of CALLS) results.push(await client.callTool({ name, arguments: args }));
  results.push(
    await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
    await client.readResource({ uri: "demo://resource/static/document/features.md" }),
    await client.complete({
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "department", value: "E" },
    }),
  );
  return {
    lists: [
      names((await client.listTools()).tools),
      names((await client.listPrompts()).prompts),
      names(resources),
    ],
    results: results.map(({ resultType: _type, ttlMs: _ttl, cacheScope: _scope, ...result }) => result),
  };
}

let patchbay: Patchbay;
let direct: string;
beforeAll(async () => {
  let sse: string;
  [patchbay, direct, sse] = await Promise.all([
    startPatchbay({ isolates: 2 }),
    startEverything(),
    startEverything("sse"),
  ]);
  await ok(patchbay.admin.post("/api/servers", { name: "streamable", url: direct }));
  await ok(patchbay.admin.post("/api/servers", { name: "legacy-sse", url: sse }));
});

describe.each(GENERATIONS)("a %s client", (generation) => {
  test.each(["streamable", "legacy-sse"])(
    "sees the %s reference server as a direct client does",
    async (server) => {
      const [expected, relayed] = await Promise.all([
        tour({ gateway: gatewayAt(new URL(direct).origin), headers: {} }, {}),
        tour(await newKey(patchbay.admin), { generation, path: `/mcp-proxy/${server}` }),
      ]);
      expect(relayed).toEqual(expected);
    },
  );

  test("calls a tool that runs only as a task like any other", async () => {
    const client = await sdkClient(await newKey(patchbay.admin), {
      generation,
      path: "/mcp-proxy/streamable",
    });
    await client.listTools();
    const result = await client.callTool({ name: "simulate-research-query", arguments: { topic: "bees" } });
    expect(result.content[0].text).toMatch(/Research Report: bees/);
  });
});
