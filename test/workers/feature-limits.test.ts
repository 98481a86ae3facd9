// The limits that the features' pages give, just within and just past. Those of every request are in limits.test.ts.

import { zipSync } from "fflate";
import { beforeAll, describe, expect, test } from "vitest";
import { useGitHost } from "../core/files/team.ts";
import { gate, newAgent, setDefaultModel, until } from "../support/agents.ts";
import { newProject } from "../support/board.ts";
import { note, report } from "../support/canvas.ts";
import { type Actor, ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { actingAgent } from "../support/clock.ts";
import { copyBack } from "../support/history.ts";
import { newCredential, newServer, newUser, newWorkspace } from "../support/setup.ts";

const KB = 1024;
const MB = 1024 * KB;
const text = (length: number) => "a".repeat(length);
const base64 = (bytes: number) => Buffer.alloc(bytes, "a").toString("base64");
const many = <Item>(length: number, make: (at: number) => Item) =>
  Array.from({ length }, (_, at) => make(at));
const names = (length: number) => many(length, (at) => `name-${at}`);
const named = (length: number, value: unknown) =>
  Object.fromEntries(names(length).map((name) => [name, value]));
const jsonOf = (bytes: number) => ({ a: text(bytes - '{"a":""}'.length) });
const skill = (name: string) => `---\nname: ${name}\ndescription: Helps\n---\n`;
const ask = (fields: object) => ({ request_id: crypto.randomUUID(), title: "May I?", ...fields });
const block = (kind: string, payload: object) => ({ blocks: [{ kind, payload }] });

async function newWorld() {
  const team = await newWorkspace();
  await setDefaultModel(team);
  const { self, path: agent } = await actingAgent(team, "worker");
  const project = await newProject(team);
  const { path: task } = await project.newTask();
  return { team, self, agent, project, task };
}

async function newRoom(team: Actor) {
  const { room_id } = await ok(team.post("/api/rooms", { name: "Launch", agents: ["worker"] }));
  return `/api/rooms/${room_id}`;
}

type World = Awaited<ReturnType<typeof newWorld>>;
type Reply = ReturnType<Actor["post"]>;
/** What is limited, the limit, how a refusal names it, and the request for a number. */
type Limit = [
  what: string,
  most: number,
  words: string,
  send: (world: World, count: number) => Reply,
  had?: number,
];

async function expectRefusal(reply: Reply, words: string) {
  const { status, text } = await reply;
  expect(text).toContain(words);
  expect(status).toBeOneOf([400, 409, 413, 422, 429]);
}

// biome-ignore format: a table
const SIZES: Limit[] = [
  ["characters in a task's title", 200, "200 characters", ({ team }, n) => team.post("/api/tasks", { project: "web", title: text(n) })],
  ["characters in a task's description", 20_000, "20000 characters", ({ team }, n) => team.post("/api/tasks", { project: "web", title: "A", description: text(n) })],
  ["characters in a comment", 20_000, "20000 characters", ({ team, task }, n) => team.post(`${task}/comments`, { text: text(n) })],
  ["characters in a note", 20_000, "20000 characters", ({ team, project }, n) => team.post(`${project.path}/notes`, { title: "A", body: text(n) })],
  ["stages on a board", 20, "20 items", ({ team, project }, n) => team.post(`${project.path}/boards`, { name: `board-${n}`, stages: names(n) })],
  ["bytes in an attachment", 5 * MB, "5 MB", ({ team, task }, n) => team.post(`${task}/attachments`, { name: "a.bin", content_base64: base64(n) })],
  ["blocks on a canvas", 50, "50 items", ({ self }, n) => self.put("/api/canvases/main", { blocks: many(n, () => note("A")) })],
  ["bytes on a canvas", 512 * KB, "512 KB", ({ self }, n) => self.put("/api/canvases/main", { blocks: [note(text(n - JSON.stringify(note("", { id: "b1" })).length))] })],
  ["columns in a table", 100, "100 items", ({ self }, n) => self.put("/api/canvases/main", block("table", { columns: names(n), rows: [] }))],
  ["series in a chart", 50, "50 items", ({ self }, n) => self.put("/api/canvases/main", block("chart", { type: "line", series: names(n).map((label) => ({ label, points: [] })) }))],
  ["characters in a diagram", 20_000, "20000 characters", ({ self }, n) => self.put("/api/canvases/main", block("diagram", { mermaid: "graph TD\na".padEnd(n) }))],
  ["bytes in a data URI", 64 * KB, "64 KB", ({ self }, n) => self.put("/api/canvases/main", block("image", { src: "data:image/png;base64,".padEnd(n, "A") }))],
  ["bytes in a report", 5 * MB, "5 MB", ({ self }, n) => self.post("/api/reports", report("Sales", { payload: jsonOf(n) }))],
  ["characters in an ask's title", 120, "120 characters", ({ self }, n) => self.post("/api/operator-queue", ask({ title: text(n) }))],
  ["characters in an ask's question", 4000, "4000 characters", ({ self }, n) => self.post("/api/operator-queue", ask({ question: text(n) }))],
  ["options in an ask", 5, "5 items", ({ self }, n) => self.post("/api/operator-queue", ask({ options: names(n) }))],
  ["bytes in an ask's proposal", 8 * KB, "8 KB", ({ self }, n) => self.post("/api/operator-queue", ask({ proposal: jsonOf(n) }))],
  ["bytes in an event", 64 * KB, "64 KB", ({ self, agent }, n) => self.post(`${agent}/events`, { event_type: "done", payload: jsonOf(n) })],
  ["seconds until a reminder", 30 * 86_400, "2592000", ({ self, agent }, n) => self.post(`${agent}/reminders`, { message: "Look", delay_seconds: n })],
  ["seconds in an agent's time-out", 7200, "7200", ({ team, agent }, n) => team.put(`${agent}/settings`, { timeout_seconds: n })],
  ["characters in a message", 100_000, "100000 characters", ({ team, agent }, n) => team.post(`${agent}/chat`, { message: text(n), parallel: true, async: true })],
  ["tags on an agent", 100, "100 items", ({ team, agent }, n) => team.put(`${agent}/tags`, { tags: names(n) })],
  ["characters in a tag", 50, "50", ({ team, agent }, n) => team.put(`${agent}/tags`, { tags: [text(n)] })],
  ["bytes in an agent's files", 5 * MB, "5 MB", ({ team, agent }, n) => team.put(`${agent}/files`, { path: "a.bin", content_base64: base64(n) })],
  ["bytes in a credential file", 64 * KB, "64 KB", ({ team, agent }, n) => team.post(`${agent}/credentials/inject`, { files: { ".env": text(n) } })],
  ["characters in a skill's name", 64, "64", ({ team }, n) => team.post("/api/skills/library", { content: skill(text(n)) })],
  ["characters in a SKILL.md", 100_000, "100000 characters", ({ team }, n) => team.post("/api/skills/library", { content: skill("long").padEnd(n, "a") })],
  ["files in a skill", 500, "500 files", ({ team }, n) => team.post("/api/skills/library", { content: skill("wide"), files: named(n - 1, "A") })],
  ["bytes in a skill", 5 * MB, "5 MB", ({ team }, n) => team.post("/api/skills/library", { content: skill("big"), files: { "a.txt": text(n - skill("big").length) } })],
  ["characters in a room's name", 200, "200 characters", ({ team }, n) => team.post("/api/rooms", { name: text(n), agents: ["worker"] })],
  ["characters in a room's topic", 2000, "2000 characters", ({ team }, n) => team.post("/api/rooms", { name: "A", topic: text(n), agents: ["worker"] })],
  ["characters in an A2A token", 8192, "8192", ({ team }, n) => team.put("/api/settings/a2a-endpoints", { name: "peer", url: "http://127.0.0.1:1", credentials: text(n) })],
  ["members of a system", 50, "50 agents", ({ team }, n) => team.post("/api/systems/deploy", { dry_run: true, manifest: JSON.stringify({ name: "crew", agents: named(n, { template: "local:default" }) }) })],
  ["tasks in a fan-out", 50, "50 items", ({ team, agent }, n) => team.post(`${agent}/fan-out`, { async_mode: true, tasks: names(n).map((id) => ({ id, message: "Go" })) })],
  ["runs of a loop", 100, "100", ({ team, agent }, n) => team.post(`${agent}/loops`, { message: "Go", max_runs: n })],
  ["entries in a skill's archive", 10_000, "10000 entries", ({ team }, n) => team.post("/api/skills/library", { archive_base64: zipSync({ "SKILL.md": Buffer.from(skill("zipped")), ...Object.fromEntries(names(n - 1).map((name) => [`__MACOSX/${name}`, new Uint8Array()])) }, { level: 0 }).toBase64() })],
  ["characters in a room's message", 100_000, "100000 characters", async ({ team }, n) => team.post(`${await newRoom(team)}/messages`, { content: text(n) })],
  ["characters in the reason for closing a room", 50, "50 characters", async ({ team }, n) => team.post(`${await newRoom(team)}/close`, { reason: text(n) })],
  ["bytes of OpenAPI text", 256 * KB, "256 KB", ({ team }, n) => team.post("/api/servers", { name: `api-${n}`, url: "http://127.0.0.1:1", openapi: `${'{"openapi":"3.1.0","info":{"title":"A","version":"1"},"paths":{"/a":{"get":{}}}'.padEnd(n - 1)}}` })],
  ["servers in an imported file", 100, "100 servers", ({ team }, n) => team.post("/api/servers/import", { mcpServers: named(n, { command: "local" }) })],
];

/** Each request adds the one with that number. A new world already has one project and one board. */
// biome-ignore format: a table
const COUNTS: Limit[] = [
  ["projects", 200, "200 projects", ({ team }, n) => team.post("/api/projects", { name: `project-${n}` }), 1],
  ["boards in a project", 20, "20 boards", ({ team, project }, n) => team.post(`${project.path}/boards`, { name: `board-${n}` }), 1],
  ["notes in a project", 500, "500 notes", ({ team, project }, n) => team.post(`${project.path}/notes`, { title: `Note ${n}`, body: "A" })],
  ["environments in a project", 50, "50 environments", ({ team, project }, n) => team.put(`${project.path}/environments/place-${n}`, {})],
  ["attachments on a task", 200, "200 attachments", ({ team, task }, n) => team.post(`${task}/attachments`, { name: `${n}.txt`, content: "A" })],
  ["dependencies of a task", 50, "50 others", async ({ team, project, task }) => team.post(`${task}/dependencies`, { depends_on: (await project.newTask()).id })],
  ["tasks that depend on one", 50, "50 depend", ({ team, task }) => team.post("/api/tasks", { project: "web", title: "A", depends_on: [task.split("/").at(-1)] })],
  ["schedules of an agent", 100, "100 schedules", ({ team, agent }, n) => team.post(`${agent}/schedules`, { name: `job-${n}`, cron_expression: "0 0 1 1 *", message: "Go", enabled: false })],
  ["pending reminders", 25, "25 reminders", ({ self, agent }, n) => self.post(`${agent}/reminders`, { message: `Look ${n}`, delay_seconds: 86_400 })],
  ["pending asks", 50, "50 of your asks", ({ self }) => self.post("/api/operator-queue", ask({}))],
  ["notifications in an hour", 200, "200 notifications", ({ self }, n) => self.post("/api/notifications", { notification_type: "info", title: `News ${n}` })],
  ["files of an agent", 200, "200 files", ({ team, agent }, n) => team.put(`${agent}/files`, { path: `${n}.txt`, content: "A" })],
  ["skills of an agent", 100, "100 skills", ({ team, agent }, n) => team.post(`${agent}/skills`, { content: skill(`skill-${n}`) })],
  ["tags, added one by one", 100, "100 tags", ({ team, agent }, n) => team.post(`${agent}/tags/tag-${n}`)],
  ["rules", 500, "500 rules", ({ team }, n) => team.post("/api/rules", { name: `rule-${n}`, effect: "deny", tools: ["patchbay"], enabled: false })],
  ["limits", 500, "500 limits", ({ team }, n) => team.post("/api/limits", { name: `limit-${n}`, window: "hour", max_calls: 1, enabled: false })],
  ["remote A2A agents", 50, "50 A2A endpoints", ({ team }, n) => team.put("/api/settings/a2a-endpoints", { name: `peer-${n}`, url: "http://127.0.0.1:1" })],
  ["cloud environments", 50, "50 environments", async ({ team }, n) => team.put(`/api/native-servers/cloud/environments/place-${n}`, { provider: "aws", region: "eu-west-1", credential: await newCredential(team, { access_key_id: "AKIAEXAMPLE", secret_access_key: "example-secret" }, "template") })],
  ["agents that agents created", 500, "500 agents", ({ self }, n) => self.post("/api/agents", { name: `child-${n}` })],
  ["runners", 100, "100 runners", ({ team }, n) => team.post("/api/runners", { name: `runner-${n}` })],
];

describe("one request", () => {
  let world: World;
  beforeAll(async () => {
    world = await newWorld();
  });

  test.for(SIZES)("%s: at most %i", async ([, most, words, send]) => {
    await ok(send(world, most));
    await expectRefusal(send(world, most + 1), words);
  });
});

describe("many requests", { timeout: 120_000 }, () => {
  let worlds: World[];
  beforeAll(async () => {
    worlds = await Promise.all(COUNTS.map(newWorld));
  });

  test.for(COUNTS)("%s: at most %i", async ([, most, words, send, had = 0]) => {
    const world = worlds.pop();

    await Promise.all(many(most - had, (at) => ok(send(world, had + at + 1))));
    await expectRefusal(send(world, most + 1), words);
  });
});

test("a room holds 12 agents, whether it is opened with them or they are mentioned", async () => {
  const team = await newWorkspace();
  await setDefaultModel(team);
  await Promise.all(names(13).map((name) => ok(team.post("/api/agents", { name }))));
  const open = (count: number) => team.post("/api/rooms", { name: "All hands", agents: names(count) });

  const { room_id } = await ok(open(12));

  await expectRefusal(open(13), "12 items");
  expect((await team.post(`/api/rooms/${room_id}/messages`, { content: "@name-12" })).text).toContain(
    "12 agents",
  );
});

test("500 executions queue behind those that run", async () => {
  const team = await newWorkspace();
  const held = gate();
  const agent = await newAgent(team, () => held.passed().then(() => "Done."), { max_parallel: 1 });
  await agent.start("First");
  await until(async () => agent.model.prompts, { length: 1 });
  const fanOut = (at: number) =>
    team.post(`${agent.path}/fan-out`, {
      async_mode: true,
      tasks: names(50).map((id) => ({ id, message: `Part ${at}` })),
    });

  await Promise.all(many(10, (at) => ok(fanOut(at))));

  await expectRefusal(agent.chat("One more", { parallel: true }), "500 executions");
  await ok(team.post(`${agent.path}/stop`));
  held.open();
});

test("50 calls wait for approval, each with 256 KB of arguments", async () => {
  const team = await newWorkspace();
  await newServer(team, {}, { name: "bank" });
  const member = rpcClient(await newUser(team, { grants: ["bank"] }));
  await ok(team.post("/api/rules", { name: "four-eyes", effect: "ask", tools: ["bank"] }));
  const call = async (bytes: number) =>
    (await member.call("bank__echo", { a: text(bytes - '{\n  "a": ""\n}'.length) })).text;

  expect(await call(256 * KB + 1)).toContain("256 KB");
  for (const reply of await Promise.all([call(256 * KB), ...many(49, (at) => call(100 + at))]))
    expect(reply).toContain("approval_required");
  expect(await call(99)).toContain("50 of your calls");
});

test("a repository may hold 200 skills", async () => {
  const [host, team] = [await useGitHost(), await newWorkspace()];
  const add = async (count: number) => {
    const files = names(count).map((name) => [`skills/${name}/SKILL.md`, skill(name)]);
    await host.push(`acme/skills-${count}`, Object.fromEntries(files));
    return team.post("/api/skills/sources", { name: `shared-${count}`, repository: `acme/skills-${count}` });
  };

  await ok(add(200));
  await expectRefusal(add(201), "200 skills");
});

test("arguments that would indent to a gigabyte are refused for their size", async () => {
  const team = await newWorkspace();
  await newServer(team, {}, { name: "bank" });
  await ok(team.post("/api/rules", { name: "four-eyes", effect: "ask", tools: ["bank"] }));
  const deep = JSON.parse(`${"[".repeat(250)}${"0,".repeat(2_000_000)}0${"]".repeat(250)}`);

  expect((await rpcClient(team).call("bank__echo", { deep })).raw).toContain("256 KB");
});

test("an agent has 1,000 live links", async () => {
  const { team, self, agent } = await newWorld();
  await ok(team.put(`${agent}/file-sharing`, { enabled: true }));
  await ok(team.put(`${agent}/files`, { path: "public/a.txt", content: "A" }));
  const share = () => self.post("/api/files", { filename: "a.txt" });
  const { file_id } = await ok(share());
  await copyBack("shared_files", `id = '${file_id}'`, { numbers: [1, 998] });

  await ok(share());
  await expectRefusal(share(), "1000 files");
});

test("a client subscribes to 200 resources", async () => {
  const client = rpcClient(await newWorkspace(), { generation: "2026-07-28" });
  const listen = (count: number) =>
    client.send("subscriptions/listen", {
      notifications: { resourceSubscriptions: many(count, (at) => `file:///${at}`) },
    });

  expect(await (await listen(201)).text()).toContain("200 resources");
  const stream = (await listen(200)).body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await stream.read()).value).toContain("acknowledged");
  await stream.cancel();
});
