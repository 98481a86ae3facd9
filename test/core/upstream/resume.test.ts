import { expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newServer, newWorkspace } from "../../support/setup.ts";
import { resultText } from "../../support/upstream/start.ts";

const events = (text) => new Response(text, { headers: { "content-type": "text/event-stream" } });

/** A server that closes a call's stream after its first event, and answers each GET with the next of `later`. */
async function callPolled(later) {
  const team = await newWorkspace();
  const server = await newServer(team);
  server.script["tools/call"] = () => events("id: first\nretry: 10\ndata:\n\nid: unfinished\ndata: {");
  server.script[""] = () => later.shift()(server.received("tools/call")[0].message);
  const reply = await rpcClient(team).call(`${server.name}__echo`);
  expect(server.received("tools/call")).toHaveLength(1);
  return { reply, resumedFrom: server.received("").map(({ headers }) => headers["last-event-id"]) };
}

test("a stream that the server closes early is resumed from its last event, until the answer comes", async () => {
  const result = { content: [{ type: "text", text: "done" }] };
  const { reply, resumedFrom } = await callPolled([
    () => events(": nothing yet\n\n"),
    () => events("id: second\n\n"),
    (call) => events(`id: third\ndata: ${resultText(call, result)}\n\n`),
  ]);

  expect(reply.text).toBe("done");
  expect(resumedFrom).toEqual(["first", "first", "second"]);
});

test("a stream that cannot be resumed leaves the outcome unknown", async () => {
  const { reply } = await callPolled([() => new Response(null, { status: 405 })]);
  expect(JSON.parse(reply.text).code).toBe("outcome_unknown");
});
