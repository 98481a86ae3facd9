import { runKeyOf } from "../../core/executions/run-key.ts";
import { until } from "../support/agents.ts";
import { grantStages, newProject } from "../support/board.ts";
import { oauthClient } from "../support/clients/oauth.ts";
import { ok, restClient } from "../support/clients/rest.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { visitorOn } from "../support/clients/visitor.ts";
import { agentKey, lendOut } from "../support/fleet.ts";
import { newKey, unique } from "../support/make.ts";
import { cookieOf, overMcp, platform } from "./send.ts";
import { personIn } from "./world/workspace.ts";

/** The key of a run, which lasts until the services release it. */
export async function runKey(owner, agent: string, started) {
  const { execution_id } = await started;
  await until(() => ok(owner.get(`/api/agents/${agent}/executions/${execution_id}`)), { status: "running" });
  return restClient(runKeyOf(platform(), execution_id));
}

export const keepWorking = (owner, agent: string) =>
  ok(owner.post(`/api/agents/${agent}/chat`, { message: "keep working", parallel: true, async: true }));

/** The run that someone without a key has started on "own-agent". */
async function runFrom(owner, triggered_by: string) {
  const { executions } = await ok(owner.get("/api/agents/own-agent/executions"));
  const { id } = executions.find((one) => one.triggered_by === triggered_by);
  return runKey(owner, "own-agent", { execution_id: id });
}

/** What is signed in somewhere, or nowhere, but opens no operation. */
const outsider = (caller) => ({ ...caller, knownOver: [] });

function guestIn(browser) {
  const [token] = browser.cookies.values();
  return outsider({ ...restClient(token, { cookie: cookieOf(browser) }), browser });
}

export async function guestAt({ gateway }, email: string, { mailbox }) {
  const browser = visitorOn(gateway);
  await browser.post("/workspace/sign-in/email", { email });
  await browser.post("/workspace/sign-in/code", { email, code: await mailbox.nextCode(email) });
  return guestIn(browser);
}

async function vouchedGuest(delegate, email: string) {
  const { login_url } = await ok(delegate.post("/api/portal/exchange", { email }));
  const browser = visitorOn(delegate.gateway);
  await browser.post("/workspace/enter", { ticket: new URL(login_url).searchParams.get("ticket") });
  return guestIn(browser);
}

async function keylessSession(email: string, { mailbox }) {
  const mcp = rpcClient({ headers: {} }, { path: "/keyless/mcp" });
  const id = (await mcp.initialize()).headers.get("mcp-session-id");
  await mcp.call("request_login", { email });
  await mcp.call("verify_login", { code: await mailbox.nextCode(email) });
  return { headers: { "mcp-session-id": id }, mcpPath: "/keyless/mcp", knownOver: [overMcp] };
}

function sessionOf({ browser }) {
  return { session: browser.cookies.get("patchbay_session"), headers: { cookie: cookieOf(browser) } };
}

async function oauthTokenOf({ gateway, browser }) {
  return { ...(await (await oauthClient(gateway)).connect(browser)), knownOver: [overMcp] };
}

/** A runner, and the key that it holds for an agent of its own. */
async function runnerOf(admin) {
  const runner = restClient((await ok(admin.post("/api/runners", { name: "own-runner" }))).token);
  const runtime = { type: "runner", runner: "own-runner", command: "work" };
  const { id } = await ok(admin.post("/api/agents", { name: "placed-agent", runtime }));
  const { key } = await ok(runner.post(`/runner/agents/${id}/key`));
  return { runner: outsider(runner), "held key": outsider(restClient(key)) };
}

/** The runs of "own-agent" for those who have no key. They come by a chat app, and by the workspace page. */
async function guestRuns(admin, guest, { name }, { slack }) {
  const bot = await slack.connect(admin, { path: "/api/agents/own-agent" }, slack.spareToken);
  await bot.deliver(bot.message("U1", "keep working"));
  await guest.browser.post(`/workspace/agents/${name}/own-agent/send`, { message: "keep working" });
  const runs = await Promise.all(["channel", "chat"].map((trigger) => runFrom(admin, trigger)));
  // The run ends after this file does, and its reply would go to the Slack of a later one.
  await ok(admin.delete("/api/agents/own-agent/channels/slack"));
  return runs;
}

/**
 * A caller of each kind in a workspace, none of whom has been given anything of the victim's. The agents are an
 * admin's, and so as strong as agents get. `own` is what they can name in the place of the victim's containers.
 * `knownOver` lists the ways on which a credential is good, if that is not all of them.
 */
export async function strangersIn(team, services) {
  const [owner, admin, member] = await Promise.all(
    ["owner", "admin", "member"].map((role) => personIn(team, services, { role })),
  );
  const [visitor, colleague] = ["guest", "keyless"].map((kind) => `${unique(kind)}@example.com`);
  const grants = ["sandbox", "browser"];
  await ok(admin.post("/api/agents", { name: "own-agent", max_parallel: 10, grants }));
  await ok(member.post("/api/agents", { name: "members-agent" }));
  await ok(admin.put("/api/settings/system-agent", { enabled: true }));
  await lendOut(admin, "own-agent");
  for (const email of [visitor, colleague]) await ok(admin.post("/api/agents/own-agent/share", { email }));
  await grantStages(admin, { name: "own-agent" }, { "In progress": ["board@write", ...grants] });
  const project = await newProject(admin, { name: "own-project" });
  const task = await project.newTask({ title: "keep working", agent: "own-agent" });
  const group = await ok(admin.post("/api/groups", { name: "Own" }));
  const delegate = await newKey(admin, { scope: "portal_delegate" });
  const guest = await guestAt(team, visitor, services);
  const [strangersRun, guestsRun] = await guestRuns(admin, guest, team, services);
  const token = await oauthTokenOf(member);

  const own = { project: project.name, task_id: task.id, group_id: group.id };
  const ofAgent = (name: string, caller) => ({ ...caller, own: { ...own, agent_name: name } });
  const ofAdmin = (caller) => ofAgent("own-agent", caller);
  const ofMember = (caller) => ofAgent("members-agent", caller);
  return {
    /** At home, these are in charge of every agent. */
    inCharge: {
      owner: ofAdmin(owner),
      admin: ofAdmin(admin),
      "owner's session": ofAdmin(sessionOf(owner)),
      "owner's OAuth token": ofAdmin(await oauthTokenOf(owner)),
      system: ofAdmin(await agentKey(admin, "patchbay-system")),
    },
    others: {
      member: ofMember(member),
      "member's session": ofMember(sessionOf(member)),
      "member's OAuth token": ofMember(token),
      "refresh token": outsider(restClient(token.refreshToken)),
      "granted key": ofMember(await newKey(member, { grants: ["patchbay"] })),
      ops: ofAdmin(await newKey(admin, { scope: "ops" })),
      portal_delegate: delegate,
      "agent key": ofAdmin(await agentKey(admin, "own-agent")),
      "run key": ofAdmin(await runKey(admin, "own-agent", keepWorking(admin, "own-agent"))),
      "board run key": ofAdmin(await runKey(admin, "own-agent", task.move("In progress"))),
      "run for a guest": ofAdmin(guestsRun),
      "run for a chat app's stranger": ofAdmin(strangersRun),
      connector: await agentKey(admin, "own-agent", "connector/key"),
      "keyless session": await keylessSession(colleague, services),
      guest,
      "vouched guest": await vouchedGuest(delegate, visitor),
      ...(await runnerOf(admin)),
      nobody: outsider({ headers: {} }),
    },
  };
}
