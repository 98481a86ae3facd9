import { expect, test } from "vitest";
import { gate, setDefaultModel, until } from "../support/agents.ts";
import { ok } from "../support/clients/actor.ts";
import { auditedCalls, newServer, newUser } from "../support/make.ts";
import { claudeCode } from "./support/claude-code.ts";
import { atEnd } from "./support/cleanup.ts";
import { startPatchbay } from "./support/patchbay.ts";

test("from Claude Code, 50 tasks are fanned out, outlive a crash and are collected", {
  timeout: 240_000,
}, async () => {
  const patchbay = await startPatchbay();
  const { admin } = patchbay;
  const docs = await newServer(admin, {}, { name: "docs" });
  const held = gate();
  const model = await setDefaultModel(admin, async ({ message, results }) => {
    if (results.length === 0) return [{ call: "docs__echo", with: { text: message } }];
    if (Number(message) >= 25) await held.passed();
    return `The docs say ${results[0]}`;
  });
  atEnd(() => Promise.all([held.open(), docs.stop(), model.stop()]));
  const user = await newUser(admin, { grants: ["docs"] });
  const claude = await claudeCode();
  await claude.type(
    `claude mcp add --transport http patchbay ${patchbay.url}/mcp --header "Authorization: Bearer ${user.key}"`,
  );
  /** Has Claude Code call Patchbay's tools in turn, and gives what the last one answered. */
  async function ask(calls: Record<string, object>) {
    const { results } = await claude.converse(
      Object.entries(calls).map(([name, input]) => ({ name: `mcp__patchbay__${name}`, input })),
    );
    return JSON.parse(results.at(-1).content[0].text);
  }

  const tasks = Array.from({ length: 50 }, (_, index) => ({ id: `t${index}`, message: `${index}` }));
  const { fan_out_id } = await ask({
    create_agent: { name: "reader", mcp_servers: ["docs@echo"] },
    fan_out: { agent_name: "reader", tasks, async_mode: true },
  });
  const progress = () => ok(user.get(`/api/agents/reader/fan-out/${fan_out_id}`));
  await until(async () => ({ ...(await progress()), asked: model.prompts.length }), {
    completed: 25,
    asked: 56,
  });
  await patchbay.restart({ crash: true });
  held.open();
  await until(progress, { running: 0 });

  const batch = await ask({ get_fan_out_result: { agent_name: "reader", fan_out_id } });
  expect(batch).toMatchObject({ status: "completed", total: 50, completed: 50 });
  expect(batch.results).toMatchObject(
    tasks.map(({ id, message }) => ({ task_id: id, response: `The docs say ${message}` })),
  );
  expect(docs.received("tools/call")).toHaveLength(50);
  await auditedCalls(admin, { agent: "reader", execution_id: batch.results[49].execution_id });
});
