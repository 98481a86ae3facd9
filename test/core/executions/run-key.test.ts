import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { runKeyOf } from "../../../core/executions/run-key.ts";
import { gate, newAgent, setDefaultModel, until, useTool } from "../../support/agents.ts";
import { ok, restClient } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { auditedCalls, newCredential, newServer, newUser, newWorkspace } from "../../support/setup.ts";

vi.setConfig({ testTimeout: 60_000 });

const asRun = (id: string) => restClient(runKeyOf({ settings: env } as never, id));

async function running(grants: string[], wishes = {}) {
  const [team, held] = [await newWorkspace(), gate()];
  await newServer(team, {}, { name: "docs" });
  const agent = await newAgent(team, () => held.passed().then(() => "Done"), { grants, max_parallel: 1 });
  const id = await agent.start("Go", wishes);
  return { team, held, agent, id, run: asRun(id) };
}

test("a run key holds the grants from its start, loses what is revoked, and ends with its execution", async () => {
  const { team, held, agent, id, run } = await running(["docs@echo+add"]);
  expect((await rpcClient(run).call("docs__echo", { text: "hi" })).text).toBe("hi");
  expect(await auditedCalls(team, { server: "docs" })).toMatchObject([
    { agent_name: "worker", execution_id: id },
  ]);

  await ok(team.put(`${agent.path}/settings`, { grants: ["docs@add+fail"] }));
  expect(await rpcClient(run).toolNames("docs")).toEqual(["docs__add"]);

  held.open();
  await until(() => rpcClient(run).request("ping"), { status: 401 });
});

test("a run key has none of its owner's rights, and works only as it was issued", async () => {
  const { held, agent, run } = await running([]);
  for (const path of ["/api/credentials", "/api/users", "/api/mcp/keys"])
    expect((await run.get(path)).status, path).toBe(403);
  for (const key of [`${run.key}x`, "patchbay_run_", asRun(await agent.start("Still queued")).key])
    expect((await restClient(key).get("/api/agents")).status).toBe(401);
  held.open();
});

test("allowed_tools narrows a run and never widens it", async () => {
  const { held, run } = await running(["docs@echo+add"], {
    allowed_tools: ["docs__echo", "docs__fail", "Bash"],
  });
  expect(await rpcClient(run).toolNames()).toEqual(["docs__echo"]);
  held.open();
});

test("a run may not task an agent that its own was not permitted to", async () => {
  const { team, held, run } = await running([]);
  await newAgent(team, undefined, { name: "other" });
  const { loop_id } = await ok(team.post("/api/agents/other/loops", { message: "Go", max_runs: 1 }));
  const reason = "Permission denied: Agent 'worker' is not permitted to communicate with 'other'";

  for (const [tool, input] of [
    ["chat_with_agent", { message: "Hi" }],
    ["fan_out", { tasks: [{ id: "a", message: "Hi" }] }],
    ["run_agent_loop", { message: "Hi", max_runs: 1 }],
  ] as const)
    expect(await useTool(run, tool, { agent_name: "other", ...input })).toEqual({
      error: "Access denied",
      reason,
    });
  for (const id of [loop_id, "loop_unknown"])
    expect(await useTool(run, "stop_loop", { loop_id: id })).toEqual({
      error: "Access denied",
      reason: `Loop '${id}' not found or not accessible`,
    });
  held.open();
});

test("a chain of agents ends at a depth of eight", async () => {
  const deeper = (depth: string) => [
    {
      call: "chat_with_agent",
      with: { agent_name: "worker", message: `${+depth + 1}`, parallel: true, async: true },
    },
  ];
  const agent = await newAgent(await newWorkspace(), ({ message, results }) => results[0] ?? deeper(message));
  await agent.start("0");

  const refused = await vi.waitUntil(
    () => agent.model.prompts.find(({ results }) => results[0]?.includes("inter_agent_depth_exceeded")),
    50_000,
  );
  expect(refused.message).toBe("8");
});

test("an agent never has its owner's personal account, whoever talks to it", async () => {
  const team = await newWorkspace();
  const mail = await newServer(
    team,
    {},
    { name: "mail", credential: await newCredential(team, { token: "shared-token" }) },
  );
  const owner = await newUser(team, { grants: ["mail"] });
  await setDefaultModel(
    team,
    ({ results }) => results[0] ?? [{ call: "mail__echo", with: { text: "private" } }],
  );
  await ok(owner.post("/api/agents", { name: "aide", grants: ["mail"] }));
  await ok(team.patch("/api/servers/mail", { credential: null, personal: "token" }));
  await ok(owner.put("/api/servers/mail/token", { fields: { token: "the-owners-token" } }));
  expect((await rpcClient(owner).call("mail__echo", { text: "mine" })).text).toBe("mine");

  for (const asker of [owner, team])
    expect((await ok(asker.post("/api/agents/aide/chat", { message: "Read it" }))).response).toMatch(
      /Unknown tool|an agent has none/,
    );

  expect(mail.received("tools/call")).toHaveLength(1);
  expect((await owner.post("/api/agents", { name: "second", grants: ["mail"] })).body.error).toContain(
    "personal accounts",
  );
});
