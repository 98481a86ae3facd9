import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ok } from "../../support/clients/actor.ts";
import { GENERATIONS, rpcClient } from "../../support/clients/rpc.ts";
import { sdkClient } from "../../support/clients/sdk.ts";
import { endless } from "../../support/http/replies.ts";
import { auditedCalls, newKey, newUser, newWorkspaceOf } from "../../support/make.ts";
import { startUpstream } from "../../support/upstream/start.ts";
import { atEnd, temporaryFolder } from "../support/cleanup.ts";
import { ROOT } from "../support/command.ts";
import { startPatchbay } from "../support/patchbay.ts";
import { isAlive, STDIO_SERVER, startRunner } from "../support/runner.ts";

const PATIENT = { timeout: 30_000 };

async function start(servers: object, options = {}, env = {}) {
  const patchbay = await startPatchbay(options);
  const { admin } = patchbay;
  const runner = await startRunner(patchbay.url, admin, { servers }, { env });
  const describe = async (name: string) => (await admin.get(`/api/servers/${name}`)).body;
  for (const name of Object.keys(servers))
    await expect.poll(async () => (await describe(name)).health, PATIENT).toBeTruthy();
  // Every isolate has to have seen the sync.
  for (const isolate of patchbay.each(admin)) await ok(isolate.get("/api/tools"));
  const log = async () =>
    (await ok(admin.get("/api/servers/fixture/logs"))).log.map(({ text }) => text).join("\n");
  const client = rpcClient(admin);
  const environment = async () => JSON.parse((await client.call("fixture__environment")).text);
  return { patchbay, admin, runner, describe, log, client, environment };
}

test("the real filesystem server is called over stdio through /mcp, under grants and in the audit", async () => {
  const folder = temporaryFolder();
  const outside = join(temporaryFolder(), "other.txt");
  writeFileSync(outside, "not offered");
  const command = join(ROOT, "node_modules/.bin/mcp-server-filesystem");
  const { admin, describe, client } = await start({ files: { command, args: [folder] } }, { isolates: 2 });
  expect(await describe("files")).toMatchObject({ origin: "runtime", runner: "workshop", health: "up" });

  // Far more than one WebSocket frame holds, in characters of every width.
  const file = { path: join(folder, "big.txt"), content: "añ€😀\u2028\n".repeat(200_000) };
  expect((await client.call("files__write_file", file)).result.isError).toBeFalsy();
  expect(readFileSync(file.path, "utf8") === file.content).toBe(true);

  const reader = await newKey(admin, { grants: ["files@read"] });
  for (const generation of GENERATIONS) {
    const sdk = await sdkClient(reader, { generation });
    const read = await sdk.callTool({ name: "files__read_text_file", arguments: { path: file.path } });
    expect(read.content[0].text === file.content).toBe(true);
  }
  expect((await rpcClient(reader).call("files__write_file", file)).error.code).toBe(-32602);
  expect((await client.call("files__read_text_file", { path: outside })).result.isError).toBe(true);
  const calls = await auditedCalls(admin, { server: "files" }, 5);
  expect(calls.map(({ outcome }) => outcome).sort()).toEqual([
    "denied",
    "error",
    "success",
    "success",
    "success",
  ]);
});

test("a hundred calls at once share the socket and the process, each with its own answer and progress", async () => {
  const { admin } = await start({ fixture: STDIO_SERVER }, { isolates: 2 });
  const texts = Array.from({ length: 100 }, (_, index) => `call ${index}`);

  // Each client numbers its request 1, and the later ones are answered first.
  const replies = await Promise.all(
    texts.map((text, index) => rpcClient(admin).call("fixture__echo", { text, delay: 500 - index * 5 })),
  );
  expect(replies.map(({ text }) => text)).toEqual(texts);

  const counting = texts.slice(0, 10).map(async (text) => {
    const params = { name: "fixture__count", arguments: { text }, _meta: { progressToken: "same" } };
    expect((await rpcClient(admin).request("tools/call", params)).messages).toMatchObject([
      { params: { progressToken: "same", message: text } },
      { result: { content: [{ text }] } },
    ]);
  });
  await Promise.all(counting);
});

test("long numbers keep their digits both ways, and a call that times out is cancelled", async () => {
  const { admin, client, log } = await start({ fixture: STDIO_SERVER });

  const reply = await client.call("fixture__line", { id: JSON.rawJSON("12345678901234567890") });
  expect(reply.text).toContain('"id":12345678901234567890');
  expect(reply.raw).toContain('"big":9007199254740993');

  await ok(admin.patch("/api/servers/fixture", { timeout_ms: 1000 }));
  expect(JSON.parse((await client.call("fixture__hang")).text).code).toBe("timeout");
  await expect.poll(log, PATIENT).toContain("A call was cancelled");
});

test("a command gets a clean environment, and a credential only in the variables that the config allows", async () => {
  const fixture = { ...STDIO_SERVER, env: { MODE: "test" }, credential_env: ["SERVICE_TOKEN", "SECOND"] };
  const { admin, log, environment, client } = await start({ fixture }, {}, { OPERATORS_OWN: "private" });
  expect(Object.keys(await environment()).sort()).toEqual(["HOME", "MODE", "PATH", "pid"]);

  const token = "a-token-for-the-fixture";
  await ok(admin.post("/api/credentials", { name: "service", type: "bearer", fields: { token } }));
  await ok(admin.patch("/api/servers/fixture", { credential: "service" }));
  expect((await environment()).SERVICE_TOKEN).toMatch(/redacted/i);
  expect(await log()).toContain("Starting with [redacted]");

  await ok(admin.patch("/api/servers/fixture", { header_template: "SECOND: is-{token}" }));
  expect(await environment()).toMatchObject({ SECOND: expect.stringMatching(/^is-.*redacted/i) });

  const edited = await ok(admin.patch("/api/servers/fixture", { header_template: "NODE_OPTIONS: {token}" }));
  expect(edited).toMatchObject({
    health: "needs_credential",
    health_reason: expect.stringContaining("NODE_OPTIONS"),
  });
  expect(JSON.parse((await client.call("fixture__environment")).text).code).toBe("credential_unusable");
});

test("a server is stopped, started and restarted, and one that crashed starts again at the next call", async () => {
  const { admin, client, environment, log, runner } = await start({ fixture: STDIO_SERVER });
  const state = async () => (await ok(admin.get("/api/runners/workshop/servers"))).servers[0].state;
  const first = await environment();

  await ok(admin.post("/api/servers/fixture/stop"));
  expect([isAlive(first.pid), await state()]).toEqual([false, "stopped"]);
  expect((await client.call("fixture__environment")).error.code).toBe(-32602);

  expect(await ok(admin.post("/api/servers/fixture/start"))).toMatchObject({ enabled: true, health: "up" });
  const second = await environment();
  await ok(admin.post("/api/servers/fixture/restart"));
  expect([isAlive(second.pid), await state()]).toEqual([false, "running"]);

  expect(JSON.parse((await client.call("fixture__crash")).text).code).toBe("outcome_unknown");
  expect(await log()).toContain("exited with code 3");
  const last = await environment();

  await ok(admin.delete("/api/runners/workshop"));
  await runner.ended;
  expect(isAlive(last.pid)).toBe(false);
  expect((await ok(admin.get("/api/servers"))).servers).toEqual([]);
});

test("a call in flight when the runner goes is unknown, the next is not sent, and grants outlast its return", async () => {
  const { patchbay, admin, runner, log, environment } = await start({ fixture: STDIO_SERVER });
  const client = rpcClient(await newKey(admin, { grants: ["fixture"] }));
  const echo = async () => (await client.call("fixture__echo", { text: "back" })).text;

  const { pid } = await environment();
  await patchbay.restart({ crash: true });
  await expect.poll(echo, PATIENT).toBe("back");
  expect(await environment()).toMatchObject({ pid });

  const hanging = client.call("fixture__hang");
  await expect.poll(log, PATIENT).toContain("Hanging");
  runner.signal("SIGKILL");
  expect(JSON.parse((await hanging).text).code).toBe("outcome_unknown");
  expect(JSON.parse(await echo()).code).toBe("runner_offline");

  await runner.start();
  expect(await echo()).toBe("back");
});

test("a private URL is reached with its credential and sessions, by a workspace that may not register one", async () => {
  const patchbay = await startPatchbay();
  const team = await newUser(await newWorkspaceOf(patchbay.admin), { role: "admin" });
  const wiki = await startUpstream({ kind: "sessions", reply: "sse" });
  atEnd(() => wiki.stop());
  await startRunner(patchbay.url, team, { servers: { wiki: { url: wiki.url } } });
  await expect.poll(async () => (await team.get("/api/servers/wiki")).body.health, PATIENT).toBe("up");
  await ok(
    team.post("/api/credentials", { name: "wiki", type: "bearer", fields: { token: "wiki-token-1" } }),
  );
  await ok(team.patch("/api/servers/wiki", { credential: "wiki" }));

  for (const capabilities of [{}, { elicitation: {} }]) {
    const client = rpcClient(team, { generation: "2026-07-28", capabilities });
    expect((await client.call("wiki__echo", { text: "hi" })).text).toBe("hi");
  }

  expect(wiki.received("tools/call")[0].headers).toMatchObject({ authorization: "Bearer wiki-token-1" });
  expect((await team.patch("/api/servers/wiki", { url: `${wiki.url}/other` })).status).toBe(400);
  expect((await patchbay.admin.get("/api/servers/wiki/logs")).status).toBe(404);
});

test("a runner takes no name that is in use, and a command that cannot start says why", async () => {
  const { admin, runner, describe } = await start({ missing: { command: "no-such-program" } });
  expect(await describe("missing")).toMatchObject({
    health: "down",
    health_reason: expect.stringContaining("ENOENT"),
  });

  await startRunner(
    admin.gateway.url,
    admin,
    { servers: { missing: STDIO_SERVER, patchbay: STDIO_SERVER } },
    { name: "second" },
  );

  expect(await ok(admin.get("/api/runners/second/servers"))).toEqual({
    servers: [],
    not_registered: ["missing", "patchbay"],
  });
  expect((await describe("missing")).runner).toBe(runner.name);
});

test("a runner that has sent nothing but heartbeats for a minute still answers", {
  timeout: 180_000,
}, async () => {
  const { client, runner } = await start({ fixture: STDIO_SERVER });

  // Long enough for its object to hibernate, and for a runner whose heartbeats went unseen to count as gone.
  await sleep(55_000);

  expect((await client.call("fixture__echo", { text: "awake" })).text).toBe("awake");
  runner.signal("SIGTERM");
  expect((await runner.ended).output).not.toContain("Trying again");
});

test("a command that writes too long a line is ended and started again, and an endless error is cut short", async () => {
  const remote = await startUpstream({
    script: { "tools/call": () => new Response(endless("text/plain", "").body, { status: 500 }) },
  });
  atEnd(remote.stop);
  const { client, log } = await start({ fixture: STDIO_SERVER, remote: { url: remote.url } });

  expect((await client.call("fixture__echo", { length: 33 * 1024 * 1024 })).raw).toContain("more than 32 MB");
  await expect.poll(log).toContain("was ended by");
  expect((await client.call("fixture__echo", { text: "hi" })).text).toBe("hi");
  expect((await client.call("remote__echo", { text: "hi" })).raw).toContain("HTTP 500 with over 8 MB");
});
