import { expect, onTestFinished, test, vi } from "vitest";
import { toBatches, writeBatch } from "../../../core/audit/batch.ts";
import { enqueue, flush } from "../../../core/audit/flush.ts";
import { rollUp } from "../../../core/audit/roll-up.ts";
import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { auditedCalls, newKey, newServer, newUser, newWorkspace } from "../../support/setup.ts";
import { platform, workspaceWithHistory } from "./history.ts";

function advanceClock(ms: number) {
  const { now } = Date;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now() + ms);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test("a row names the call and its caller, and outlives the server", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const person = await newUser(team, { grants: [docs.name] });
  await rpcClient(person, { generation: "2026-07-28" }).call(`${docs.name}__echo`, { text: "hi" });
  await ok(team.delete(`/api/servers/${docs.name}`));

  const [call] = await auditedCalls(team);
  expect(call).toMatchObject({
    workspace: team.name,
    server_name: docs.name,
    tool_name: "echo",
    user_id: person.id,
    user_name: person.email,
    key_id: person.keyId,
    client: expect.stringContaining("test-client"),
    duration_ms: expect.any(Number),
    arguments_json: '{"text":"hi"}',
    result_summary: "hi",
    outcome: "success",
  });
  expect(await ok(team.get(`/api/admin/mcp/calls/${call.id}`))).toEqual(call);
});

test("errors, refusals and time-outs are told apart", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const key = await newKey(team, { grants: [`${docs.name}@fail+add`] });
  for (const tool of ["fail", "echo"]) await rpcClient(key).call(`${docs.name}__${tool}`);
  await ok(team.patch(`/api/servers/${docs.name}`, { timeout_ms: 50 }));
  docs.script["tools/call"] = () => new Promise(() => {});
  await rpcClient(key).call(`${docs.name}__add`);

  expect(await auditedCalls(team, {}, 3)).toMatchObject([
    { tool_name: "add", outcome: "timeout" },
    { tool_name: "echo", outcome: "denied" },
    { tool_name: "fail", outcome: "error", error_message: "It went wrong" },
  ]);
});

test("secrets reach the server and the caller, but not the audit, and big integers keep their digits", async () => {
  const team = await newWorkspace();
  const run = (args) => ({ isError: true, content: [{ type: "text", text: JSON.stringify(args.login) }] });
  const docs = await newServer(team, { tools: [{ name: "login", run }] });
  const args = { id: JSON.rawJSON("9007199254740993"), login: { password: "hunter2" } };

  expect((await rpcClient(team).call(`${docs.name}__login`, args)).text).toContain("hunter2");
  expect(await auditedCalls(team)).toMatchObject([
    {
      arguments_json: '{"id":9007199254740993,"login":{"password":"[redacted]"}}',
      result_summary: '{"password":"[redacted]"}',
      error_message: '{"password":"[redacted]"}',
    },
  ]);
});

test("3 MB of arguments and of result arrive whole, and are audited with a marked cut", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const text = "x".repeat(3_000_000);
  expect((await rpcClient(team).call(`${docs.name}__echo`, { text })).text).toHaveLength(text.length);

  const [call] = await auditedCalls(team);
  expect(JSON.parse(call.arguments_json).text).toMatch(/^x+…\[cut\]$/);
  expect(call.result_summary).toMatch(/^x{4090}…\[cut\]$/);
});

test("text that a database cannot hold is stored as near as it can be", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const text = "a\0b \ud83d 😀 '\"\\";
  await rpcClient(team).call(`${docs.name}__echo`, { text });
  expect(await auditedCalls(team)).toMatchObject([
    { arguments_json: JSON.stringify({ text }), result_summary: "a␀b \ufffd 😀 '\"\\" },
  ]);
});

test("a slow call reads as running, as unknown once it is overdue, and counts once when it ends", async () => {
  const team = await newWorkspace();
  const gate = Promise.withResolvers<string>();
  const docs = await newServer(
    team,
    { tools: [{ name: "wait", run: () => gate.promise }] },
    { timeout_ms: 60_000 },
  );
  const outcomes = async (query = "") =>
    (await ok(team.get(`/api/admin/mcp/calls?${query}`))).calls.map(({ outcome }) => outcome);

  const reply = rpcClient(team).call(`${docs.name}__wait`);
  await expect.poll(() => outcomes("outcome=running&tool=wait")).toEqual(["running"]);
  const clock = advanceClock(100_000);
  expect(await outcomes("outcome=unknown")).toEqual(["unknown"]);
  expect(await outcomes("outcome=running")).toEqual([]);
  clock.mockRestore();
  gate.resolve("done");
  await reply;

  await expect.poll(outcomes).toEqual(["success"]);
  expect((await ok(team.get("/api/admin/mcp/servers/stats"))).servers).toMatchObject([{ calls: 1 }]);
});

test("batches count once, however often and in whatever order they arrive", async () => {
  const history = await workspaceWithHistory();
  const finished = history.row();
  const [start] = toBatches([{ ...finished, outcome: "running", durationMs: null }]);
  const [end] = toBatches([finished, history.row()]);
  for (const batch of [start, start, end, end, start]) {
    await writeBatch(platform().audit, batch);
    await rollUp(platform().audit);
  }

  expect((await history.read("mcp/calls")).calls).toMatchObject(Array(2).fill({ outcome: "success" }));
  expect((await history.read("mcp/series")).totals).toMatchObject({ calls: 2, avg_duration_ms: 10 });
});

test("a flush of many large rows is split into statements that any back end takes", async () => {
  const history = await workspaceWithHistory();
  const sizes: number[] = [];
  const audit = (statements) => {
    sizes.push(Buffer.byteLength(JSON.stringify(statements)));
    return platform().audit(statements);
  };
  const watched = { ...platform(), audit };
  const argumentsJson = JSON.stringify("語".repeat(65_000));
  for (let n = 0; n < 20; n++) enqueue(watched, history.row({ argumentsJson }), Date.now());
  await flush(watched);

  expect(Math.max(...sizes)).toBeLessThan(1_000_000);
  expect((await history.read("mcp/series")).totals.calls).toBe(20);
});

test("rows whose flush died with its request are written by a later one", async () => {
  const history = await workspaceWithHistory();
  const count = async () => (await history.read("mcp/calls")).calls.length;
  const dead = () => new Promise<never>(() => {});
  // Lets the flushes of earlier tests pass.
  await scheduler.wait(100);
  const timers = vi.spyOn(scheduler, "wait").mockImplementation(dead);
  onTestFinished(() => timers.mockRestore());

  // One flush dies while it writes, and the next before it begins.
  enqueue(platform(), history.row(), Date.now());
  void flush({ ...platform(), audit: dead });
  enqueue(platform(), history.row(), Date.now());
  timers.mockRestore();
  await scheduler.wait(100);
  expect(await count()).toBe(0);

  enqueue(platform(), history.row(), Date.now());
  await expect.poll(count).toBe(2);
  advanceClock(20_000);
  await flush(platform());
  expect(await count()).toBe(3);
});

test("while the store fails calls are answered, and afterwards every row arrives once", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const run = (sql: string) => platform().audit([{ sql, params: [] }]);
  await run("create trigger broken before insert on calls begin select raise(abort, 'disk full'); end");
  onTestFinished(async () => {
    warn.mockRestore();
    await run("drop trigger if exists broken");
  });

  const texts = Array.from({ length: 20 }, (_, n) => `call ${n}`);
  for (const text of texts)
    expect((await rpcClient(team).call(`${docs.name}__echo`, { text })).text).toBe(text);
  await expect.poll(() => warn.mock.calls.join()).toContain("Spooled audit rows could not be written yet");
  expect(await auditedCalls(team, {}, 0)).toEqual([]);
  await run("drop trigger broken");

  await expect
    .poll(async () => (await ok(team.get("/api/admin/mcp/series"))).totals.calls, { timeout: 20_000 })
    .toBe(20);
  const calls = await auditedCalls(team, {}, 20);
  expect(calls.map((call) => call.result_summary)).toEqual(texts.toReversed());
});

test("rows wait in memory when the spool fails too", async () => {
  const history = await workspaceWithHistory();
  const down = () => Promise.reject(new Error("down"));
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  enqueue(platform(), history.row(), Date.now());
  await flush({ ...platform(), audit: down, spool: down });
  expect((await history.read("mcp/calls")).calls).toEqual([]);

  advanceClock(20_000);
  await flush(platform());
  expect((await history.read("mcp/calls")).calls).toHaveLength(1);
});
