import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { lapseOf } from "../../../core/policy/limits/meter.ts";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { startModel } from "../../support/model.ts";
import { auditedCalls, newKey, newServer, newUser, newWorkspace } from "../../support/setup.ts";

async function limitedServer(limits: Record<string, object>) {
  const team = await newWorkspace();
  const docs = await newServer(team, {}, { name: "docs" });
  await Promise.all(
    Object.entries(limits).map(([name, limit]) =>
      ok(team.put(`/api/limits/${name}`, { window: "hour", ...limit })),
    ),
  );
  const call = async (actor = team, tool = "echo") => {
    const { result, text } = await rpcClient(actor).call(`docs__${tool}`, { text: "ran" });
    return result.isError ? JSON.parse(text) : "ran";
  };
  const usage = async (name: string) => (await ok(team.get(`/api/limits/${name}/usage`))).counters;
  return { team, docs, call, usage };
}

test("of a burst exactly the limit gets through, and the rest are told when to retry", async () => {
  const { team, docs, call } = await limitedServer({ burst: { max_calls: 5 } });

  const replies = await Promise.all(Array.from({ length: 20 }, () => call()));

  const refused = replies.filter((reply) => reply !== "ran");
  expect(docs.received("tools/call")).toHaveLength(5);
  expect(refused).toHaveLength(15);
  expect(refused[0]).toMatchObject({ code: "rate_limited", limit: "burst" });
  expect(refused[0].retry_after_seconds).toBeGreaterThan(3500);
  expect(refused[0].retry_after_seconds).toBeLessThanOrEqual(3636);
  await auditedCalls(team, { outcome: "denied" }, 15);
});

test("REST shares the count with MCP, and answers 429 with Retry-After", async () => {
  const { team, call } = await limitedServer({ all: { max_calls: 1 } });
  await call();

  const { status, headers, body } = await team.get("/api/agents");

  expect(status).toBe(429);
  expect(headers.get("retry-after")).toBe(String(body.retry_after_seconds));
  expect((await team.delete("/api/limits/all")).status).toBe(200);
  expect(await call()).toBe("ran");
});

test("a call gets through at the time that its refusal named", async () => {
  const { call } = await limitedServer({ quick: { window: "second", max_calls: 1 } });
  const refusal = await vi.waitUntil(async () =>
    (await Promise.all([call(), call()])).find((one) => one.code),
  );

  await scheduler.wait(Date.parse(refusal.retry_at) - Date.now() + 5);

  expect(await call()).toBe("ran");
});

test("each key, person and tool has a counter of its own", async () => {
  const { team, call, usage } = await limitedServer({
    "per-key": { per: ["key", "tool"], max_calls: 1 },
    "per-person": { per: ["person"], max_calls: 3 },
    "per-agent": { per: ["agent"], max_calls: 1 },
  });
  const ann = await newUser(team, { grants: ["docs"] });
  const second = await newKey(ann);

  expect([await call(ann), await call(ann, "add"), await call(second)]).toEqual(["ran", "ran", "ran"]);
  expect(await call(second, "add")).toMatchObject({ limit: "per-person" });
  expect(await call(team)).toBe("ran");
  expect(await call(team)).toMatchObject({ limit: "per-key" });
  expect((await usage("per-person"))[0]).toEqual({ of: ann.email, unit: "calls", used: 3 });
  expect(await usage("per-agent")).toEqual([]);
});

test("a call that one limit refuses takes nothing from the others, and is told the longest wait", async () => {
  const { call, usage } = await limitedServer({
    roomy: { max_calls: 10 },
    short: { max_calls: 1, window: "minute" },
    long: { max_calls: 1, per: ["server"] },
  });

  await call();

  expect(await call()).toMatchObject({ limit: "long" });
  expect(await usage("roomy")).toEqual([{ of: "", unit: "calls", used: 1 }]);
});

test("raising a limit keeps what has been used", async () => {
  const { team, call } = await limitedServer({ cap: { max_calls: 1 } });
  await call();

  await ok(team.put("/api/limits/cap", { window: "hour", max_calls: 2 }));

  expect([await call(), await call()]).toMatchObject(["ran", { code: "rate_limited" }]);
});

test("without its meter a limited call is refused, and any other goes through", async () => {
  const { team, docs, call } = await limitedServer({ cap: { tools: ["docs@add"], max_calls: 100 } });
  const { METER } = env;
  env.METER = { getByName: () => ({ reserve: () => Promise.reject(new Error("Overloaded")) }) };
  onTestFinished(() => void Object.assign(env, { METER }));

  expect((await rpcClient(team).call("docs__add")).status).toBe(503);
  expect(docs.received("tools/call")).toEqual([]);
  expect(await call()).toBe("ran");
});

test("priced calls add up exactly", async () => {
  const { call, usage } = await limitedServer({
    spend: { tools: ["docs"], max_cost_usd: 0.3, call_cost_usd: 0.1 },
  });

  const replies = [await call(), await call(), await call(), await call()];

  expect(replies).toMatchObject(["ran", "ran", "ran", { code: "budget_exhausted" }]);
  expect(await usage("spend")).toEqual([{ of: "", unit: "usd", used: 0.3 }]);
});

/** Each request to its model costs ten cents. */
async function newSpender(team, script, prices = { input: 1000, output: 0 }) {
  const model = await startModel(script);
  const runtime = { ...model.runtime, prices: prices ?? undefined };
  await ok(team.post("/api/agents", { name: "spender", runtime, grants: ["docs"] }));
  const chat = async (actor = team) =>
    (await rpcClient(actor).call("chat_with_agent", { agent_name: "spender", message: "Go" })).text;
  return { model, chat };
}

test("an agent's model and its calls draw on one budget, which stops it midway", async () => {
  const { team, usage } = await limitedServer({
    agents: { per: ["agent"], max_cost_usd: 0.3, call_cost_usd: 0.05 },
  });
  const { model, chat } = await newSpender(team, () => [{ call: "docs__echo" }]);

  expect(await chat()).toContain("$0.3 per hour for spender");

  expect(model.prompts).toHaveLength(2);
  expect(await usage("agents")).toEqual([{ of: "spender", unit: "usd", used: 0.3 }]);
});

test("a model's cost counts against the key that gave the work", async () => {
  const { team } = await limitedServer({ keys: { per: ["key"], max_cost_usd: 0.1 } });
  const { chat } = await newSpender(team, () => "Done");
  const key = await newKey(team);

  expect(await chat(key)).toContain("Done");
  expect(await chat(key)).toContain("is used up");
  expect(await chat(team)).toContain("Done");
});

test("a model without prices does not run under a budget", async () => {
  const { team } = await limitedServer({ all: { max_cost_usd: 5 } });
  const { model, chat } = await newSpender(team, () => "Done", null);

  expect(await chat()).toContain("prices are unknown");
  expect(model.prompts).toEqual([]);
});

test("a limit that would count nothing is refused", async () => {
  const { team } = await limitedServer({});
  const mistakes = [
    [{}, "max_calls"],
    [{ max_calls: 0 }, "max_calls"],
    [{ max_cost_usd: 1, per: ["tool"] }, "call_cost_usd"],
    [{ max_cost_usd: 1, call_cost_usd: 2 }, "max_cost_usd"],
    [{ max_calls: 1, callers: ["agent:nobody"] }, "callers"],
  ] as const;

  for (const [fields, field] of mistakes) {
    const { body } = await team.post("/api/limits", { name: "new", window: "day", ...fields });
    expect(Object.keys(body.fields)).toEqual([field]);
  }
});

test("days and months end by the calendar, and short windows never early", () => {
  const now = Date.parse("2027-12-15T13:00:00.001Z");
  const lapse = (window) => new Date(lapseOf(window, now)).toISOString();

  expect(["minute", "day", "month"].map(lapse)).toEqual([
    "2027-12-15T13:01:00.600Z",
    "2027-12-16T00:00:00.000Z",
    "2028-01-01T00:00:00.000Z",
  ]);
});
