import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { MODEL_PROVIDERS, startModel } from "../../support/model.ts";
import { auditedCalls, newServer, newWorkspace } from "../../support/setup.ts";

test.for(MODEL_PROVIDERS)("an agent on %s calls a granted tool and no other", async (provider) => {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const hidden = await newServer(team);
  const calls = [docs, hidden].map(({ name }) => ({
    call: `${name}__echo`,
    with: { text: "from the tool" },
  }));
  const model = await startModel(
    ({ results }) => (results.length === 0 ? calls : results.join(" | ")),
    provider,
  );
  const runtime = { ...model.runtime, prices: { input: 1, output: 5 } };
  const agent = await ok(
    team.post("/api/agents", { name: "Reader", runtime, grants: [`${docs.name}@echo`] }),
  );

  const reply = await rpcClient(team).call("chat_with_agent", {
    agent_name: "reader",
    message: "Look it up",
  });

  expect(JSON.parse(reply.text)).toMatchObject({
    status: "success",
    response: `from the tool | Unknown tool: ${hidden.name}__echo`,
    input_tokens: 200,
    cost: expect.closeTo(0.0004, 8),
  });
  expect(model.prompts[0].tools).toContain(`${docs.name}__echo`);
  expect(await auditedCalls(team, { server: docs.name })).toMatchObject([
    { outcome: "success", agent_id: agent.id },
  ]);
  expect(await auditedCalls(team, { server: hidden.name })).toMatchObject([{ outcome: "denied" }]);
});

test("a turn sees the turns before it, and a task that is sent again joins the first", async () => {
  const team = await newWorkspace();
  const model = await startModel(({ messages }) => messages.join(","));
  await ok(team.post("/api/agents", { name: "helper", runtime: model.runtime }));
  const chat = (body: object) => ok(team.post("/api/agents/helper/chat", body));

  await chat({ message: "continue" });
  expect(await chat({ message: "continue" })).toMatchObject({ response: "continue,continue" });

  const first = await chat({ message: "once", parallel: true });
  expect(first.response).toBe("once");
  expect(await chat({ message: "once", parallel: true })).toMatchObject({
    execution_id: first.execution_id,
    replayed: true,
  });
  expect(model.prompts).toHaveLength(3);
});
