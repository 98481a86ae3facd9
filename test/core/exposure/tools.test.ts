import { expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { withAgents } from "../../support/fleet.ts";
import { newUser, newWorkspace } from "../../support/setup.ts";

test("a listening client is told when an exposed agent is shared with it", async () => {
  const team = await newWorkspace();
  await withAgents(team, ["writer"]);
  await ok(team.put("/api/agents/writer/mcp-exposed", { enabled: true }));
  const member = await newUser(team);
  const client = rpcClient(member, { generation: "2026-07-28" });
  const stream = await client.send("subscriptions/listen", { notifications: { toolsListChanged: true } });

  let heard = "";
  for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
    if (!heard) await ok(team.post("/api/agents/writer/share", { email: member.email }));
    heard += text;
    if (heard.includes("notifications/tools/list_changed")) break;
  }

  expect(heard).toContain("notifications/tools/list_changed");
  expect(await client.toolNames()).toContain("chat_with_writer");
});
