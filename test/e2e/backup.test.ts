import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { gate, newAgent, until } from "../support/agents.ts";
import { actorOn, ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { silence } from "../support/http/replies.ts";
import { serve } from "../support/http/serve.ts";
import { auditedCalls, newCredential, newKey, newServer, newWorkspaceOf } from "../support/make.ts";
import { atEnd, temporaryFolder } from "./support/cleanup.ts";
import { patchbayCommand, remotely } from "./support/command.ts";
import { SECRETS, startPatchbay } from "./support/patchbay.ts";

const TOKEN = "upstream-token-0123456789";
const SUCCEEDED = { code: 0, output: expect.stringMatching(/(Backed up|Restored) \d+ rows/) };
const newPath = () => join(temporaryFolder(), "patchbay.backup");

async function guardedServer(admin, fields = {}) {
  const credential = await newCredential(admin, { token: TOKEN });
  const server = await newServer(admin, {}, { credential, ...fields });
  atEnd(() => server.stop());
  return server;
}

test.each([
  ["embedded", "libsql"],
  ["libsql", "embedded"],
])("a whole instance moves from %s storage to %s", async (from, to) => {
  const old = await startPatchbay({ storage: from, bucket: true });
  const team = await newWorkspaceOf(old.admin);
  const server = await guardedServer(team);
  const key = await newKey(team, { grants: [server.name] });
  await rpcClient(key).call(`${server.name}__echo`, { text: "before 😀" });
  await auditedCalls(team, { server: server.name });
  const slow = gate();
  const agent = await newAgent(
    team,
    async ({ message }) => (message === "slow" && (await slow.passed())) || "Done.",
    { instructions: "Half\0way" },
  );
  atEnd(() => slow.open() ?? agent.model.stop());
  const critic = await newAgent(team, () => slow.passed().then(() => "Fine."), { name: "critic" });
  atEnd(() => slow.open() ?? critic.model.stop());
  const finished = await agent.run("quick");
  const unfinished = await agent.start("slow");
  await until(() => agent.read(unfinished), { status: "running" });
  await ok(
    team.put(`${agent.path}/files`, {
      path: "a.bin",
      content_base64: randomBytes(3_500_000).toString("base64"),
    }),
  );
  const { room_id } = await ok(team.post("/api/rooms", { name: "Launch", agents: ["worker", "critic"] }));
  const room = `/api/rooms/${room_id}`;
  await ok(team.post(`${room}/messages`, { content: "@critic, then @worker" }));
  await until(async () => critic.model.prompts, { length: 1 });
  const lastPage = `${agent.path}/files/content?path=a.bin&offset=3490000`;
  const path = newPath();

  expect(await remotely(old.admin, "backup", path)).toEqual(SUCCEEDED);
  const moved = await startPatchbay({ storage: to, isolates: 2 });
  for (const isolate of moved.each(moved.admin)) await rpcClient(isolate).request("tools/list");
  expect(await remotely(moved.admin, "restore", path)).toEqual(SUCCEEDED);
  await moved.runCron();

  const there = actorOn(moved.admin.gateway, team.key, team.headers);
  expect(statSync(path).mode & 0o077).toBe(0);
  expect(await auditedCalls(there, { server: server.name })).toEqual(
    await auditedCalls(team, { server: server.name }),
  );
  for (const isolate of moved.each(key))
    expect((await rpcClient(isolate).call(`${server.name}__echo`, { text: "after" })).text).toBe("after");
  expect(server.received("tools/call").at(-1).headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(await ok(there.get(lastPage))).toEqual(await ok(team.get(lastPage)));
  const read = (id) => ok(there.get(`${agent.path}/executions/${id}?include_log=true`));
  expect(await read(finished.execution_id)).toEqual(finished);
  expect(await read(unfinished)).toMatchObject({
    status: "failed",
    error: expect.stringMatching(/not started again/),
  });
  expect(await ok(there.get(`${agent.path}`))).toMatchObject({
    instructions: expect.stringMatching(/^Half.way$/),
  });
  expect(agent.model.prompts).toHaveLength(2);

  const quiet = () => until(() => ok(there.get(room)), { working: null, waiting: [] });
  await quiet();
  await ok(there.post(`${room}/messages`, { content: "@worker" }));
  expect((await quiet()).messages.map(({ content }) => content)).toEqual([
    "@critic, then @worker",
    "critic did not reply (outcome_unknown).",
    "@worker",
    "Done.",
  ]);
});

test("a backup of a busy instance is of one moment", async () => {
  const { admin } = await startPatchbay();
  const server = await guardedServer(admin);
  const path = newPath();
  let backingUp = true;
  const backup = remotely(admin, "backup", path).finally(() => (backingUp = false));
  // Each waits a second for the leases, which would leave the backup few changes to meet.
  const deletions = [];
  for (let last = "", asked = ""; backingUp; ) {
    const { name } = await newWorkspaceOf(admin);
    await rpcClient(admin).call(`${server.name}__echo`, { text: name });
    const ask = await ok(
      admin.post("/api/operator-queue", { request_id: name, title: "Go?", type: "question" }),
    );
    if (asked) await ok(admin.post(`/api/operator-queue/${asked}/cancel`));
    asked = ask.id;
    if (last) deletions.push(ok(admin.delete(`/api/agents/${last}`)));
    last = (
      await ok(
        admin.post("/api/agents", {
          name,
          runtime: { provider: "openai-compatible", base_url: server.url, model: "any" },
        }),
      )
    ).name;
  }
  await Promise.all(deletions);
  expect(await backup).toEqual(SUCCEEDED);

  const restored = await startPatchbay({ storage: "libsql" });
  expect(await remotely(restored.admin, "restore", path)).toEqual(SUCCEEDED);

  for (const status of ["pending", "cancelled"]) {
    const { total, items } = await ok(restored.admin.get(`/api/operator-queue?status=${status}&limit=100`));
    expect(Math.min(total, 100), status).toBe(items.length);
  }
  // Each change and its event are one batch, in tables that are read far apart.
  using file = new DatabaseSync(path);
  const count = (name, having = "") =>
    file.prepare("select count(*) as n from rows where name = ? and instr(json, ?)").get(name, having).n;
  expect(count("workspaces")).toBeGreaterThan(3);
  expect(count("workspaces") - 1).toBe(count("admin_events", '"workspace.created"'));
  expect(count("agents")).toBe(count("admin_events", '"agent.created"'));
});

/** Passes requests on to Patchbay, each once `before` has let its path go. */
async function slowLine({ gateway, key }, before: (path: string) => unknown) {
  const line = await serve(async (_request, { method, url, body }) => {
    await before(url.pathname);
    return gateway.fetch(url.pathname, { method, body, headers: { authorization: `Bearer ${key}` } });
  });
  atEnd(() => line.stop());
  return { ...line, env: { PATCHBAY_URL: new URL(line.url).origin, PATCHBAY_KEY: key } };
}

test.each(["SIGINT", "SIGTERM"] as const)(
  "%s ends a backup at the server, and leaves no file",
  async (signal) => {
    const { admin } = await startPatchbay();
    const { env, requests } = await slowLine(admin, (path) => path.endsWith("/changes") && silence());
    const path = newPath();
    const backup = patchbayCommand(["backup", path], { env });
    const asked = await until(async () => requests.at(-1)?.url ?? {}, {
      pathname: expect.stringMatching(/changes$/),
    });

    backup.signalGroup(signal);

    expect(await backup.ended).toEqual({ code: 1, output: expect.stringContaining(`Stopped by ${signal}.`) });
    expect(readdirSync(dirname(path))).toEqual([]);
    expect((await admin.post(asked.pathname, { store: "audit" })).status).toBe(409);
  },
);

test("a slow restore says how far it is", async () => {
  const [old, fresh, path] = [await startPatchbay(), await startPatchbay(), newPath()];
  await newWorkspaceOf(old.admin);
  await remotely(old.admin, "backup", path);
  const { env } = await slowLine(fresh.admin, (path) => !path.endsWith("/rows") && setTimeout(2100));

  const { code, output } = await patchbayCommand(["restore", path], { env }).ended;

  expect(output).toMatch(/^Sent \d+ of \d+ rows.*^Putting the rows in place \(2 s\).*^Restored/ms);
  expect(code).toBe(0);
});

test("a table's last page says that it is the last", async () => {
  const { admin } = await startPatchbay();
  const page = (table: string) => ok(admin.post("/api/admin/backups/rows", { store: "main", table }));

  expect(await page("workspaces")).toMatchObject({ tables: [{ rows: [expect.any(Array)] }], next: null });
  expect(await page("agents")).toEqual({ tables: [{ table: "agents", rows: [] }], next: null });
  await expect(page("calls")).rejects.toThrow("has no table");
});

test("a restore that would lose something is refused, and names the cause", async () => {
  const [used, other] = await Promise.all([
    startPatchbay(),
    startPatchbay({ settings: { PATCHBAY_SECRET: "x".repeat(32) } }),
  ]);
  const member = await newKey(used.admin, { grants: [] });
  const [path, junk, refused] = [newPath(), newPath(), newPath()];
  await remotely(used.admin, "backup", path);
  writeFileSync(junk, "not a backup");
  const fails = (pattern) => ({ code: 1, output: expect.stringMatching(pattern) });

  expect(await remotely(used.admin, "restore", path)).toEqual(fails(/has data of its own/));
  expect(await remotely(other.admin, "restore", path)).toEqual(fails(/another PATCHBAY_SECRET/));
  expect(await remotely(other.admin, "restore", junk)).toEqual(fails(/is not a whole backup/));
  expect(await remotely(used.admin, "backup", path)).toEqual(fails(/exists/));
  expect(await remotely(member, "backup", refused)).toMatchObject({ code: 1 });
  expect([refused, `${refused}.partial`].filter(existsSync)).toEqual([]);
});

test("after a rotation and a reseal, nothing needs the old secret", async () => {
  const patchbay = await startPatchbay();
  const { admin } = patchbay;
  const server = await guardedServer(admin);
  await ok(
    admin.patch(`/api/servers/${(await newServer(admin)).name}`, {
      oauth: { client_id: "app", client_secret: "app-secret-0123" },
    }),
  );
  await ok(admin.post("/api/webhooks", { name: "hook", url: server.url, events: ["server.sick"] }));
  const bundleKey = await ok(admin.get("/api/credentials/encryption-key"));
  const keyIdsInUse = async () => {
    const path = newPath();
    await remotely(admin, "backup", path);
    using file = new DatabaseSync(path);
    const { text } = file.prepare("select group_concat(json) as text from rows").get();
    return text.match(/eyJhbGciOiJkaXIi[\w-]+/g);
  };
  const before = await keyIdsInUse();

  await patchbay.restart({
    settings: { PATCHBAY_SECRET: "y".repeat(32), PATCHBAY_PREVIOUS_SECRETS: SECRETS.PATCHBAY_SECRET },
  });
  expect((await rpcClient(admin).call(`${server.name}__echo`, { text: "during" })).text).toBe("during");
  expect(await ok(admin.post("/api/admin/reseal"))).toEqual({ resealed: 4, done: true });
  await patchbay.restart({ settings: { PATCHBAY_PREVIOUS_SECRETS: "" } });

  expect((await rpcClient(admin).call(`${server.name}__echo`, { text: "after" })).text).toBe("after");
  expect(await ok(admin.get("/api/credentials/encryption-key"))).toEqual(bundleKey);
  const after = await keyIdsInUse();
  expect(after).toHaveLength(before.length);
  expect(after).not.toContain(before[0]);
});
