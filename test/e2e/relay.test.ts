import { createHash } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { eventsOf } from "../support/clients/events.ts";
import { readReply, rpcClient } from "../support/clients/rpc.ts";
import { auditedCalls, newKey, newServer } from "../support/make.ts";
import { ASKERS, asking, NAME_FORM } from "../support/upstream/asking.ts";
import { atEnd } from "./support/cleanup.ts";
import { type Patchbay, startPatchbay } from "./support/patchbay.ts";

const capabilities = { elicitation: {} };
const ACCEPT = { action: "accept", content: { name: "Ada" } };

let patchbay: Patchbay;
beforeAll(async () => {
  patchbay = await startPatchbay({ isolates: 2 });
});

/** One client of a new server, as it reaches each of the two isolates. */
async function split(options, generation = "2025-11-25") {
  const server = await newServer(patchbay.admin, options);
  atEnd(server.stop);
  const key = await newKey(patchbay.admin);
  const opened = generation === "2025-11-25" && (await rpcClient(key, { capabilities }).initialize());
  const headers = opened ? { "mcp-session-id": opened.headers.get("mcp-session-id") } : {};
  const [here, there] = patchbay
    .each(key)
    .map((actor) => rpcClient(actor, { generation, capabilities, headers }));
  return { server, key, here, there };
}

test("a cancellation on one isolate ends the call on the other", async () => {
  const { server, here, there } = await split({
    kind: "sessions",
    tools: [{ name: "hang", run: () => new Promise(() => {}) }],
  });
  const call = here.send("tools/call", { name: `${server.name}__hang` }, { id: "slow" });
  await expect.poll(() => server.received("tools/call")).toHaveLength(1);

  await there.post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: "slow" } });

  expect((await readReply(await call)).messages).toEqual([]);
  await expect.poll(() => server.received("notifications/cancelled")).toHaveLength(1);
  expect(await auditedCalls(patchbay.admin, { server: server.name })).toMatchObject([
    { outcome: "cancelled" },
  ]);
});

describe.each(ASKERS)("a server that asks by %s is answered through the other isolate", (how) => {
  const paramsFor = ({ name }) => ({ name: `${name}__ask`, arguments: { questions: [NAME_FORM] } });

  test("by a 2025 client", async () => {
    const { server, here, there } = await split(asking(how));
    const events = eventsOf(await here.send("tools/call", paramsFor(server)));
    await there.post({ jsonrpc: "2.0", id: (await events.first(NAME_FORM.method)).id, result: ACCEPT });
    expect((await events.first()).result.content[0].text).toBe(JSON.stringify([ACCEPT]));
  });

  test("by a 2026 client", async () => {
    const { server, here, there } = await split(asking(how), "2026-07-28");
    const { inputRequests, requestState } = (await here.request("tools/call", paramsFor(server))).result;
    const inputResponses = { [Object.keys(inputRequests)[0]]: ACCEPT };
    const reply = await there.request("tools/call", { ...paramsFor(server), requestState, inputResponses });
    expect(reply.text).toBe(JSON.stringify([ACCEPT]));
  });
});

test("a key that is revoked on one isolate loses its stream on the other", async () => {
  const { key, here } = await split({});
  const events = eventsOf(await here.openStream());
  await ok(patchbay.each(patchbay.admin)[1].post(`/api/mcp/keys/${key.id}/revoke`));
  await events.ended;
  expect((await here.openStream()).status).toBe(401);
});

test.each(["stateless", "sessions", "http+sse"])(
  "twenty 5 MB results from a %s server arrive whole at once",
  async (kind) => {
    const hash = (text: string) => createHash("sha256").update(text).digest("hex");
    const textFor = ({ index }) => `${index} "é🎉\n`.padEnd(64, "x").repeat(80_000);
    const { server, here } = await split({ kind, tools: [{ name: "large", run: textFor }] });
    const all = Array.from({ length: 20 }, (_, index) => ({ index }));

    const got = await Promise.all(
      all.map(async (args) => hash((await here.call(`${server.name}__large`, args)).text)),
    );

    expect(got).toEqual(all.map((args) => hash(textFor(args))));
  },
);
