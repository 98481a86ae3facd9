import { expect, test, vi } from "vitest";
import { newAgent, until } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { silence } from "../../support/http/replies.ts";
import { auditedCalls, newServer, newWorkspace } from "../../support/setup.ts";

vi.setConfig({ testTimeout: 60_000 });

test("cancelling ends a tool call in flight, keeps what was spent, and frees the slot", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team, { tools: [{ name: "hang", run: silence }] }, { name: "docs" });
  const agent = await newAgent(
    team,
    ({ message }) => (message === "hang" ? [{ call: "docs__hang" }] : "Fine"),
    { grants: ["docs"], max_parallel: 1 },
  );
  const cancel = (id: string) => ok(team.post(`${agent.path}/executions/${id}/cancel`));
  const [hanging, queued, next] = [
    await agent.start("hang"),
    await agent.start("never"),
    await agent.start("next"),
  ];
  await expect.poll(() => docs.received("tools/call")).toHaveLength(1);
  await until(() => agent.read(hanging), {
    status: "running",
    input_tokens: 100,
    execution_log: [{ kind: "tool_call" }],
  });

  expect([await cancel(queued), await cancel(hanging)]).toEqual([{ cancelled: true }, { cancelled: true }]);

  expect(await agent.ended(next)).toMatchObject({ status: "success" });
  expect(await agent.read(hanging)).toMatchObject({ status: "cancelled", input_tokens: 100 });
  expect(await auditedCalls(team, { server: "docs" })).toMatchObject([{ outcome: "cancelled" }]);
  expect(agent.model.prompts.map(({ message }) => message)).toEqual(["hang", "next"]);
  expect(await cancel(next)).toEqual({ cancelled: false });
});

test("whoever waits for a reply learns that it was cancelled", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team, silence);
  const waiting = agent.chat("Go");
  const { executions } = await until(() => ok(team.get(`${agent.path}/executions`)), { execution_count: 1 });

  await ok(team.post(`${agent.path}/executions/${executions[0].id}/cancel`));

  expect((await waiting).body).toMatchObject({
    code: "execution_failed",
    error: expect.stringContaining("was cancelled"),
  });
});
