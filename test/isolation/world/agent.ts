import { until } from "../../support/agents.ts";
import { ok } from "../../support/clients/actor.ts";
import { agentKey, lendOut } from "../../support/fleet.ts";
import { skillText } from "../../support/git-host.ts";
import { unique } from "../../support/make.ts";
import { SHORT_TEXT, secret, TEXT } from "./marks.ts";

const NAME = "victim-agent";
const AT = `/api/agents/${NAME}`;

export const BLOCKS = [
  { kind: "markdown", payload: { markdown: TEXT } },
  { kind: "html", payload: { html: TEXT } },
  { kind: "table", payload: { columns: [TEXT], rows: [[TEXT]] } },
  { kind: "kpi", payload: { tiles: [{ label: TEXT, value: TEXT }] } },
  { kind: "timeline", payload: { events: [{ ts: "2027-01-01", label: TEXT, detail: TEXT }] } },
  { kind: "chart", payload: { type: "bar", series: [{ label: TEXT, points: [{ ts: TEXT, value: 1 }] }] } },
  { kind: "diagram", payload: { mermaid: `graph TD\nA[${TEXT.replace(/[[\]()"]/g, "")}] --> B` } },
  { kind: "json", payload: { [TEXT]: TEXT } },
].map((block, index) => ({ id: `block-${index}`, title: TEXT, ...block }));

async function equip({ team, keeper, guest }) {
  const post = (path, input?) => ok(keeper.post(`${AT}${path}`, input));
  const put = (path, input) => ok(keeper.put(`${AT}${path}`, input));
  await lendOut(keeper, NAME);
  await Promise.all([
    post("/permissions/victim-peer"),
    post("/share", { email: guest }),
    post("/tags/victim-tag"),
    post("/skills", { content: skillText("victim-skill", TEXT) }),
    post("/skills/library-skill"),
    post("/credentials/inject", { files: { ".env": `WORD=${secret("file")}` } }),
    post("/a2a/inbound-allowlist", { add: [guest, keeper.email] }),
    put("/a2a/exposure", { enabled: true }),
    put("/mcp-exposed", { enabled: true }),
    put("/github-pat", { pat: secret("agent-github") }),
    put("/stages", { stages: ["In progress"] }),
    put("/files", { path: "data/victim.md", content: TEXT }),
    put("/files", {
      path: ".patchbay/pipelines/victim-pipeline.yaml",
      content: JSON.stringify({ name: TEXT }),
    }),
    put("/files", {
      path: ".patchbay/pipeline-state/victim-pipeline/one.json",
      content: JSON.stringify({ health: TEXT }),
    }),
    ok(team.put(`/api/subscriptions/agents/${NAME}`, { subscription_name: "victim-subscription" })),
    ok(team.post("/api/credentials/victim-fetched/grants", { agent: NAME, description: TEXT })),
  ]);
  await post("/credentials/export");
}

/** What an agent writes for people to read. */
async function speak(self, guest) {
  const post = (path, input) => ok(self.post(`/api${path}`, input));
  const said = { title: TEXT, question: TEXT, options: [SHORT_TEXT], context: { [TEXT]: TEXT } };
  const [ask, { notification_id }, { report_id }] = await Promise.all([
    post("/operator-queue", { request_id: "victim-ask", ...said }),
    post("/notifications", { notification_type: "info", title: TEXT, message: TEXT, metadata: said }),
    post("/reports", { report_type: "victim.news", title: TEXT, payload: said, audience_email: guest }),
    ok(self.put("/api/canvases/status", { title: TEXT, blocks: BLOCKS })),
    post("/credential-vault/fetch", { name: "victim-fetched" }),
  ]);
  return { item_id: ask.id, notification_id, report_id };
}

async function giveWork(keeper) {
  const post = (path, input) => ok(keeper.post(`${AT}${path}`, input));
  const message = TEXT;
  const [chat, batch, loop, schedule, reminder, subscription, room] = await Promise.all([
    post("/chat", { message }),
    post("/fan-out", { tasks: [{ id: "one", message }] }),
    post("/loops", { message, max_runs: 1 }),
    post("/schedules", { name: TEXT, description: TEXT, message, cron_expression: "0 9 29 2 *" }),
    post("/reminders", { message, delay_seconds: 86_400 }),
    post("/event-subscriptions", {
      source_agent: "victim-peer",
      event_type: "victim.news",
      target_message: TEXT,
    }),
    ok(keeper.post("/api/rooms", { name: TEXT, topic: TEXT, agents: [NAME] })),
    post("/events", { event_type: "victim.done", payload: { [TEXT]: TEXT } }),
    keeper.post(`${AT}/chat`, { message: "fail", parallel: true }),
    post("/chat", { message: "use a tool", parallel: true }),
  ]);
  await ok(keeper.post(`/api/rooms/${room.room_id}/messages`, { content: `@${NAME} ${TEXT}` }));
  const find = (reply, field) => new RegExp(`"(?:${field}|id)":"([^"]+)"`).exec(JSON.stringify(reply))[1];
  return {
    execution_id: chat.execution_id,
    fan_out_id: batch.fan_out_id,
    loop_id: loop.loop_id,
    schedule_id: find(schedule, "schedule_id"),
    reminder_id: find(reminder, "reminder_id"),
    subscription_id: subscription.subscription_id,
    room_id: room.room_id,
  };
}

async function sell(team, { nevermined }) {
  const buyer = (await nevermined.sell(team, NAME)).buyer(5);
  buyer.next("settle", () =>
    Response.json({ success: false, errorReason: TEXT, transaction: "", network: "" }),
  );
  await buyer.say(TEXT);
  const [{ id }] = (await ok(team.get("/api/nevermined/settlement-failures"))).payments;
  return { log_id: id, token: buyer.token };
}

/** A member's agent, with one of everything that an agent can have. */
export async function furnishAgent(team, services, { keeper, grants }) {
  const guest = `${unique("victim")}@example.com`;
  const create = (name) =>
    ok(keeper.post("/api/agents", { name, description: TEXT, instructions: TEXT, grants }));
  const [agent, deleted] = await Promise.all([NAME, "victim-deleted", "victim-peer"].map(create));
  const manifest = {
    name: "victim-system",
    description: TEXT,
    agents: { one: { template: "local:triage" } },
  };
  await Promise.all([
    ok(keeper.delete("/api/agents/victim-deleted")),
    ok(keeper.post("/api/systems/deploy", { manifest: JSON.stringify(manifest) })),
    equip({ team, keeper, guest }),
  ]);
  const [self, connector] = [await agentKey(keeper, NAME), await agentKey(keeper, NAME, "connector/key")];
  const [spoken, work, { log_id, token }] = await Promise.all([
    speak(self, guest),
    giveWork(keeper),
    sell(team, services),
  ]);
  await until(() => ok(keeper.get(`/api/rooms/${work.room_id}`)), { message_count: 2 });
  return {
    ...{ self, connector, guest, id: agent.id },
    issued: [self.key, connector.key, token],
    objects: {
      ...{ ...spoken, ...work, log_id },
      agent_name: NAME,
      agent: NAME,
      agents: [NAME],
      "agents/:name": NAME,
      target_agent: "victim-peer",
      source_agent: "victim-peer",
      permitted_agents: ["victim-peer"],
      agent_id: deleted.id,
      holder_id: agent.id,
      system_name: "victim-system",
      pipeline_id: "victim-pipeline",
      canvas_id: "status",
      request_id: "victim-ask",
      tag: "victim-tag",
      path: "data/victim.md",
      email: guest,
      "playbooks/:name": "report",
    },
  };
}
