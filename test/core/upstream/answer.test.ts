import { expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { auditedCalls, newServer, newWorkspace } from "../../support/setup.ts";
import { resultReply } from "../../support/upstream/start.ts";

const textResult = (text) => ({ content: [{ type: "text", text }] });

async function answering(answer, fields = {}) {
  const team = await newWorkspace();
  const { name } = await newServer(team, { script: { "tools/call": answer } }, fields);
  return { team, client: rpcClient(team), name: `${name}__echo` };
}

test("a batch is read message by message", async () => {
  const progress = {
    jsonrpc: "2.0",
    method: "notifications/progress",
    params: { progressToken: 1, progress: 1 },
  };
  const { client, name } = await answering(({ id }) =>
    Response.json([progress, { jsonrpc: "2.0", id, result: textResult("done") }]),
  );
  expect((await client.call(name)).messages).toMatchObject([progress, { result: textResult("done") }]);
});

test("a large result for another request is not taken for the answer", async () => {
  const { client, name } = await answering(({ id }) =>
    Response.json({ result: textResult("x".repeat(600_000)), jsonrpc: "2.0", id: id + 1 }),
  );
  expect((await client.call(name)).text).toContain("did not answer the request that it was sent");
});

test("a client that stops reading a large result does not keep its call from timing out", async () => {
  const large = (message) => resultReply(message, textResult("x".repeat(2_000_000)));
  const { team, client, name } = await answering(large, { timeout_ms: 2000 });

  const response = await client.send("tools/call", { name });

  expect(await auditedCalls(team, { outcome: "timeout" })).toHaveLength(1);
  await response.body.cancel();
});
