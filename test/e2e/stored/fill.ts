// Makes some of everything. Each part gives the routes that read it back, whose answers must not change with time.
import { expect } from "vitest";
import { a2aClient, saying } from "../../support/a2a.ts";
import { newAgent, until, useTool } from "../../support/agents.ts";
import { grantCredential, grantStages, newProject } from "../../support/board.ts";
import { note, report } from "../../support/canvas.ts";
import { signInTo, startTelegram } from "../../support/chat-apps.ts";
import { actorOn, ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { startMailbox } from "../../support/mailbox.ts";
import { auditedCalls, newCredential, newKey, newServer, newUser } from "../../support/make.ts";
import { startNevermined } from "../../support/nevermined.ts";
import { atEnd } from "../support/cleanup.ts";
import { startPatchbay } from "../support/patchbay.ts";

async function gateway({ admin, server, key }) {
  await rpcClient(key).call(`${server.name}__echo`, { text: "hello" });
  await ok(admin.post("/api/groups", { name: "readers", grants: [`${server.name}@read`] }));
  return ["/api/credentials", "/api/credentials/encryption-key", "/api/users", "/api/groups"];
}

async function agents({ admin, server, member, agent }) {
  const { execution_id } = await agent.run("Echo");
  await auditedCalls(admin, { server: server.name }, 2);
  const content = "---\nname: greet\ndescription: Greets.\n---\nSay hello.";
  await ok(admin.post(`${agent.path}/skills`, { content }));
  await ok(admin.put(`${agent.path}/files`, { path: "notes.md", content: "# Notes" }));
  await ok(admin.put(`${agent.path}/tags`, { tags: ["stored"] }));
  await ok(admin.post(`${agent.path}/share`, { email: member.email }));
  return [
    ...["", "/files/content?path=notes.md", "/tags", "/skills"].map((part) => agent.path + part),
    `${agent.path}/executions/${execution_id}?include_log=true`,
    `/api/admin/mcp/calls?server=${server.name}`,
  ];
}

async function board({ admin, server, credential, agent }) {
  const project = await newProject(admin);
  await grantStages(admin, agent, { Review: [`${server.name}@echo`] });
  await grantCredential(admin, credential, { project: project.name });
  await ok(admin.put(`${project.path}/environments/staging`, { credentials: [credential] }));
  await ok(admin.post(`${project.path}/notes`, { title: "Style", body: "Short commits." }));
  const task = await project.newTask({ agent: agent.name, environment: "staging" });
  const next = await project.newTask({ title: "Announce it", depends_on: [task.id] });
  await ok(admin.post(`${task.path}/comments`, { text: "Only in Safari." }));
  await ok(admin.post(`${task.path}/test-cases`, { test_cases: [{ title: "Signs in" }] }));
  const attached = await ok(admin.post(`${task.path}/attachments`, { name: "log.txt", content: "401" }));
  await task.move("Review");
  await until(() => task.timeline("run_ended"), { length: 1 });
  return [
    ...["/boards/main", "/notes", "/environments"].map((part) => project.path + part),
    ...["", "/timeline", "/test-cases", `/attachments/${attached.id}`].map((part) => task.path + part),
    ...[next.path, `${agent.path}/stages`, `/api/credentials/${credential}/grants`],
  ];
}

async function rooms({ admin, agent }) {
  const { room_id } = await ok(admin.post("/api/rooms", { name: "Launch", agents: [agent.name] }));
  const room = `/api/rooms/${room_id}`;
  await ok(admin.post(`${room}/messages`, { content: `@${agent.name}, ready?` }));
  await until(() => ok(admin.get(room)), { working: null, messages: { length: 2 } });
  // An open one would close by itself.
  await ok(admin.post(`${room}/close`));
  return [room];
}

async function canvases({ agent, self }) {
  await ok(self.put("/api/canvases/main", { title: "Sales", blocks: [note("**867** orders")] }));
  const { report_id } = await ok(self.post("/api/reports", report("Week 1")));
  return [`${agent.path}/canvases/main`, `/api/reports/${report_id}`];
}

async function channels({ admin, member, agent, telegram, mailbox }) {
  const bot = await telegram.connect(admin, agent);
  await signInTo(bot, 1, member.email, mailbox);
  expect(await bot.ask(1, "Remember")).toContain("success");
  return [`${agent.path}/channels`, `${agent.path}/channels/telegram/people`];
}

async function a2a({ admin, server, member, agent }) {
  const { config } = await ok(admin.put(`${agent.path}/a2a/exposure`, { enabled: true }));
  await (await a2aClient(admin, config.card_url, "1.0")).sendMessage(saying("Hello"));
  await ok(admin.post(`${agent.path}/a2a/inbound-allowlist`, { add: [member.email] }));
  await ok(
    admin.put("/api/settings/a2a-endpoints", {
      name: "far",
      url: server.url,
      credentials: "a-token-0123",
    }),
  );
  return [`${agent.path}/a2a`, "/api/settings/a2a-endpoints"];
}

async function payments({ admin, agent, nevermined }) {
  const sale = await nevermined.sell(admin, agent.name);
  await ok(sale.buyer(5).say("Hello"));
  return ["/config", "/payments"].map((part) => `/api/nevermined/agents/${agent.name}${part}`);
}

async function inbox({ admin, member }) {
  const ask = (asker, request_id: string) =>
    ok(asker.post("/api/operator-queue", { request_id, title: "Go?", type: "question" }));
  await ask(member, "open");
  await ok(admin.post(`/api/operator-queue/${(await ask(admin, "dropped")).id}/cancel`));
  // One that is pending is kept for good, and a cancelled one for 90 days.
  return ["/api/operator-queue?status=pending&type=question"];
}

async function shareFile({ admin, agent, self }, content: string) {
  await ok(admin.put(`${agent.path}/file-sharing`, { enabled: true }));
  await ok(admin.put(`${agent.path}/files`, { path: "public/sales.csv", content }));
  return { ...(await useTool(self, "share_file", { filename: "sales.csv" })), content };
}

/** A Patchbay that holds some of everything, with the routes that show it to the admin and to a member. */
export async function startFilled() {
  const [telegram, mailbox, nevermined] = await Promise.all([
    startTelegram(),
    startMailbox(),
    startNevermined(),
  ]);
  const settings = { ...telegram.settings, ...mailbox.settings, ...nevermined.settings };
  const { admin } = await startPatchbay({ settings });
  const credential = await newCredential(admin, { token: "stored-token-0123" });
  const server = await newServer(admin, {}, { credential });
  const calls = {
    Echo: [{ call: `${server.name}__echo`, with: { text: "Grüße 😀" } }],
    Remember: [{ call: "write_user_memory", with: { memory_text: "Likes tea" } }],
  };
  const script = ({ message, results }) => results[0] ?? calls[message] ?? "Done.";
  const agent = await newAgent(admin, script, { grants: [server.name] });
  atEnd(() => Promise.all([telegram, mailbox, nevermined, server, agent.model].map(({ stop }) => stop())));
  const key = await newKey(admin, { grants: [server.name] });
  const member = await newUser(admin, { grants: [`${server.name}@echo`] });
  const self = actorOn(admin.gateway, (await ok(admin.post(`${agent.path}/key/regenerate`))).api_key);
  const made = { admin, credential, server, key, member, agent, self, telegram, mailbox, nevermined };

  const routes = [];
  for (const part of [gateway, agents, board, rooms, canvases, channels, a2a, payments, inbox])
    routes.push(...(await part(made)));
  const shared = await shareFile(made, "orders\n867\n");
  return { admin, routes, member, memberRoutes: ["/api/memory"], key, shared };
}
