import { expect, test, vi } from "vitest";
import { gate, newAgent } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { newKey, newWorkspace } from "../../support/setup.ts";
import { age } from "./age.ts";

vi.setConfig({ testTimeout: 60_000 });

async function heldAgent() {
  const [team, held] = [await newWorkspace(), gate()];
  const agent = await newAgent(team, ({ message }) => held.passed().then(() => message));
  return { team, held, agent };
}

test("each of two tasks has its own receipt, and re-sends that race join the right one", async () => {
  const { held, agent } = await heldAgent();
  const send = (message: string) => ok(agent.chat(message, { parallel: true, async: true }));

  const receipts = await Promise.all([..."aaaab"].map(send));
  held.open();

  const ids = receipts.map(({ execution_id }) => execution_id);
  expect(new Set(ids.slice(0, 4)).size).toBe(1);
  expect(receipts.filter(({ replayed }) => replayed)).toHaveLength(3);
  expect([await agent.ended(ids[0]), await agent.ended(ids[4])]).toMatchObject([
    { response: "a" },
    { response: "b" },
  ]);
  expect(agent.model.prompts).toHaveLength(2);
});

test("every argument counts, and so does the caller", async () => {
  const team = await newWorkspace();
  const agent = await newAgent(team);
  const task = { message: "Go", parallel: true, async: true };

  const ids = [(await ok((await newKey(team)).post(`${agent.path}/chat`, task))).execution_id];
  for (const change of [
    {},
    { system_prompt: "Hurry" },
    { allowed_tools: [] },
    { model: "other" },
    { timeout_seconds: 9 },
  ])
    ids.push(await agent.start("Go", change));

  expect(new Set(ids).size).toBe(6);
});

test("a turn is joined until its reply has been read", async () => {
  const { team, held, agent } = await heldAgent();
  const turn = () => agent.start("continue", { parallel: false });
  const first = await turn();
  expect(await turn()).toBe(first);
  held.open();
  await expect
    .poll(async () => (await ok(team.get(`${agent.path}/executions?status=success`))).execution_count)
    .toBe(1);
  expect(await turn()).toBe(first);

  await agent.read(first);
  expect(await turn()).not.toBe(first);
});

test("a task that failed is not joined", async () => {
  const replies = [new Response(null, { status: 400 }), "Better"];
  const agent = await newAgent(await newWorkspace(), () => replies.shift());
  expect((await agent.chat("Go", { parallel: true })).body).toMatchObject({ code: "execution_failed" });
  expect(await ok(agent.chat("Go", { parallel: true }))).toMatchObject({ response: "Better" });
});

test("a task is joined for five minutes, and an idempotency key for a day", async () => {
  const agent = await newAgent(await newWorkspace());
  const send = async (more = {}) => (await ok(agent.chat("Go", { parallel: true, ...more }))).execution_id;
  const keyed = { idempotency_key: "once" };
  const [plain, withKey] = [await send(), await send(keyed)];
  expect((await agent.chat("Else", keyed)).body).toMatchObject({
    code: "conflict",
    fields: { idempotency_key: expect.any(String) },
  });

  await age(agent, 6 * 60_000);
  expect(await send()).not.toBe(plain);
  expect(await send(keyed)).toBe(withKey);
  await age(agent, 25 * 3_600_000);
  expect(await send(keyed)).not.toBe(withKey);
});

test("a model id of the wrong shape is refused before anything starts or the key is used", async () => {
  const agent = await newAgent(await newWorkspace());
  for (const model of ["-rf", "two words", "a;b", "$(id)", "sonnet\n", "`x`"])
    expect((await agent.chat("Go", { model, idempotency_key: "k" })).status, model).toBe(422);
  expect(agent.model.prompts).toEqual([]);

  const good = ["gpt-4o", "@cf/meta/llama-3.1-8b-instruct", "llama3:8b"];
  for (const model of good) await ok(agent.chat("Go", { model }));
  await ok(agent.chat("Go", { model: " ", idempotency_key: "k" }));
  expect(agent.model.prompts.map(({ model }) => model)).toEqual([...good, "test-model"]);
});
