// What an operation needs beyond the isolation tests' input, to succeed time after time and with a payload to scale.
import { randomBytes } from "node:crypto";
import { gzipSync } from "fflate";
import { writeFiles } from "../../../test/e2e/runner/workspace/git-server.ts";
import { until } from "../../../test/support/agents.ts";
import { tarOf } from "../../../test/support/git-host.ts";
import { TOKENS } from "../../../test/support/github.ts";
import { newKey } from "../../../test/support/make.ts";
import { files, prose, times, title } from "../invent.ts";
import type { Input } from "../send.ts";
import type { World } from "../world/build.ts";
import { CHECK_RUN, LIBRARY } from "../world/github.ts";

/** Runs another operation, and gives its input and its output together. */
type Perform = (name: string, fields?: Input) => Promise<Input>;

/** Fields of the input, and a `sender` if that is not the usual one. */
type Case = (world: World, perform: Perform) => Input | Promise<Input>;

const each = (names: string, one: Case): Record<string, Case> =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, one]));

/** It runs after another operation, from which it takes `fields`: its own names for them, and theirs. */
const after =
  (other: string, fields: Record<string, string> = {}, more?: Case): Case =>
  async (world, perform) => {
    const made = await perform(other, await more?.(world, perform));
    const taken = Object.entries(fields).map(([own, theirs]) => [own, made[theirs]]);
    return Object.fromEntries(taken);
  };

const asAgent: Case = ({ agent }) => ({ sender: agent.self });
const onNewAgent = after("create_agent", { agent_name: "name" });
const namedNewAgent = after("create_agent", { name: "name" });
const onBuilder: Case = ({ workshop }) => ({ agent_name: workshop.builder.name });
const distinct = ({ fresh }: World): Input => ({ dedup_label: fresh("once") });
const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");

const GITHUB: Record<string, Case> = {
  github__file_read: () => ({ path: "README.md" }),
  github__run_watch: () => ({ wait_seconds: 0 }),
  github__run_rerun: () => ({ run_id: CHECK_RUN }),
  github__deployment_approve: () => ({ environment: undefined }),
  add_skill_source: () => ({ repository: LIBRARY }),
  github__commit_push: ({ scale }) => ({
    files: [
      ...Object.entries(files(5 * scale)).map(([path, content]) => ({ path, content })),
      ...times(scale, (index) => ({ path: `${index}.png`, content_base64: base64(randomBytes(20_000)) })),
    ],
  }),
};

const withProcess = after("sandbox__start_process", { process_id: "process_id" });

const RUNNER: Record<string, Case> = {
  ...each("start_server stop_server restart_server get_server_log", () => ({ name: "local" })),
  ...each("get_runner list_runner_servers", ({ workshop }) => ({ name: workshop.runner.name })),
  ...each("get_git_status get_git_log get_git_sync_state git_pull reset_to_main_preserve_state", onBuilder),
  ...each("get_agent_key_health verify_held_key regenerate_held_key", onBuilder),
  git_sync({ workshop: { builder }, scale }) {
    writeFiles(builder.file(""), files(5 * scale));
    return { agent_name: builder.name };
  },
  async initialize_github_sync({ workshop, fresh }, perform) {
    const name = fresh("linked");
    const runtime = { type: "runner", runner: workshop.runner.name, command: "echo" };
    await perform("create_agent", { name, runtime });
    await perform("set_agent_github_pat", { agent_name: name, pat: TOKENS.own });
    return { agent_name: name, repo_owner: "own", repo_name: name };
  },
  get_agent_ssh_access: ({ workshop }) => ({
    agent_name: workshop.builder.name,
    public_key: `ssh-ed25519 AAAA${base64(randomBytes(48))}`,
  }),
  sandbox__run_command: ({ scale }) => ({ command: `seq ${1000 * scale}` }),
  sandbox__start_process: ({ scale }) => ({
    command: `seq ${1000 * scale}; echo ready; sleep 5`,
    wait_for: "ready",
  }),
  sandbox__run_startup_script({ workshop }) {
    writeFiles(workshop.tree, { ".patchbay/start.sh": "echo started" });
    return {};
  },
  sandbox__read_output: withProcess,
  sandbox__stop_process: withProcess,
  browser__navigate: ({ workshop, fresh }) => ({ url: `${workshop.site}/${fresh("page")}` }),
  ...each("browser__navigate_back browser__snapshot", after("browser__navigate")),
  ...each("browser__click browser__hover", () => ({ target: "button" })),
  browser__drag: () => ({ startTarget: "h1", endTarget: "button" }),
  browser__type: () => ({ target: "input", text: title() }),
  browser__select_option: () => ({ target: "select", values: ["one"] }),
  browser__evaluate: () => ({ function: "() => document.body.innerText" }),
  browser__handle_dialog: after("browser__evaluate", {}, () => ({ function: "() => alert()" })),
  browser__wait_for: () => ({ text: "Press" }),
  browser__tabs: () => ({ action: "list" }),
  browser__stop_recording: after("browser__start_recording"),
  async browser__start_recording(_world, perform) {
    // The run before this one has left its recording going.
    await perform("browser__stop_recording", {}).catch(() => {});
    return {};
  },
  async get_evidence({ workshop }, perform) {
    await perform("browser__navigate");
    await perform("browser__screenshot");
    const { evidence, ...run } = await perform("list_evidence");
    return { agent_name: run.agent_name, execution_id: workshop.execution_id, evidence_id: evidence[0].id };
  },
  list_evidence: ({ workshop }) => ({ agent_name: "lender", execution_id: workshop.execution_id }),
};

const OTHER_VENDORS: Record<string, Case> = {
  ...each(
    `cloud__resources_list cloud__metrics_list cloud__metric_series cloud__logs_list cloud__logs_search
    cloud__errors_list`,
    () => ({ environment: "aws" }),
  ),
  cloud__deploys_list: () => ({ environment: "gcp" }),
  set_native_server: ({ services }) => ({ credential: "victim-figma", base_url: services.broken }),
  call_a2a_agent: (world) => ({ ...distinct(world), endpoint: "remote", message: prose(50 * world.scale) }),
  get_a2a_task: after("call_a2a_agent", { endpoint: "endpoint", task_id: "task_id" }),
  call_user: distinct,
  set_message_consent: ({ keeper }) => ({ sender: keeper }),
  async send_message(world, perform) {
    await perform("set_message_consent");
    return { ...distinct(world), recipient_email: world.keeper.email };
  },
  ...each("retry_settlement dismiss_settlement", async ({ services, team, objects }, perform) => {
    const buyer = (await services.nevermined.sell(team, objects.agent_name)).buyer(5);
    buyer.next("settle", () => Response.json({ success: false, transaction: "", network: "" }));
    await buyer.say(title());
    return { log_id: (await perform("list_settlement_failures")).payments[0].id };
  }),
  send_voice_reply() {
    throw new Error(
      "It answers a chat message with speech, and the tests have no stand-in for that to share.",
    );
  },
};

function partOfRestore(): never {
  throw new Error("It takes an unused instance, and is timed within `patchbay restore`.");
}

const GATEWAY: Record<string, Case> = {
  ...each("get_server sync_server check_server_health list_tool_changes remove_server", ({ first }) => ({
    name: first("servers"),
  })),
  edit_tool: ({ first }) => ({ name: first("servers") }),
  edit_server: ({ first }) => ({ name: first("servers"), credential: undefined }),
  delete_credential: after("create_credential", { name: "name" }),
  explain_call: () => ({ task_id: undefined }),
  exchange_portal_login: async ({ owner }) => ({ sender: await newKey(owner, { scope: "portal_delegate" }) }),
  detect_server: ({ services }) => ({ url: services.upstream.url }),
  apply_configuration: after("export_configuration", { content: "content" }),
  set_mcp_url: ({ patchbay }) => ({ url: `${patchbay.url}/mcp` }),
  ...each("begin_restore write_restore_rows finish_restore", partOfRestore),
  ...each("read_backup_changes end_backup", after("begin_backup", { id: "id" })),
  read_backup_table: () => ({ store: "audit", table: "calls" }),
  read_backup_blob() {
    throw new Error("It reads R2, and these instances keep their files in the database.");
  },
  resend_invitation: after("invite_user", { user_id: "id" }),
};

const AGENTS: Record<string, Case> = {
  ...each("set_agent_owner regenerate_agent_key regenerate_connector_key set_agent_autonomy", onNewAgent),
  ...each("rename_agent delete_agent stop_agent", namedNewAgent),
  start_agent: after("stop_agent", { name: "name" }),
  async recover_agent(_world, perform) {
    const { id, name } = await perform("create_agent");
    await perform("delete_agent", { name });
    return { agent_id: id };
  },
  ...each(
    `list_available_credentials fetch_credential get_my_ask list_canvases get_canvas write_user_memory
    share_file list_runnable_skills run_skill set_reminder list_reminders subscribe_to_event`,
    asAgent,
  ),
  patch_canvas: ({ agent }) => ({ sender: agent.self, execution_id: undefined }),
  async delete_own_memory({ keeper }, perform) {
    await perform("write_user_memory");
    return { sender: keeper };
  },
  async clear_canvas({ agent }, perform) {
    const { canvas_id } = await perform("set_canvas", { sender: agent.self, execution_id: undefined });
    return { sender: agent.self, canvas_id };
  },
  async import_agent_data({ scale }, perform) {
    const { name } = await perform("create_agent");
    return { name, tar_base64: base64(await tarOf(files(10 * scale))) };
  },
  async deploy_local_agent({ scale, fresh }) {
    const folder = { "template.yaml": "name: packed", "CLAUDE.md": prose(800), ...files(10 * scale) };
    return { name: fresh("packed"), archive: base64(gzipSync(await tarOf(folder))) };
  },
  deploy_system({ scale, fresh }) {
    const agents = Object.fromEntries(
      times(2 * scale, (index) => [`a${index}`, { template: "local:triage" }]),
    );
    return { manifest: JSON.stringify({ name: fresh("system"), agents }) };
  },
  write_agent_file: ({ fresh, scale }) => ({ path: fresh("note"), content: prose(200 * scale) }),
  delete_agent_file: after("write_agent_file", { path: "path" }),
  untag_agent: after("tag_agent", { agent_name: "agent_name", tag: "tag" }),
  clear_agent_subscription: after("assign_subscription"),
  delete_subscription: after("register_subscription", { subscription_name: "name" }),
  remove_a2a_endpoint: async (_world, perform) => ({
    endpoint_id: (await perform("register_a2a_endpoint")).endpoint.id,
  }),
  async delete_agent_schedule(_world, perform) {
    const { agent_name, schedule } = await perform("create_agent_schedule");
    return { agent_name, schedule_id: schedule.id };
  },
  cancel_reminder: after("set_reminder", { reminder_id: "id" }),
  delete_event_subscription: after("subscribe_to_event", { subscription_id: "subscription_id" }),
  ...each("respond_to_operator_queue cancel_operator_queue_item", after("ask_operator", { item_id: "id" })),
  cancel_execution: after("chat_with_agent", { execution_id: "execution_id" }, () => ({
    message: "keep working",
    parallel: true,
    async: true,
  })),
  stop_loop: after("run_agent_loop", { loop_id: "loop_id" }, () => ({ max_runs: 2, delay_seconds: 600 })),
  read_room: ({ first }) => ({ room_id: first("room_id") }),
  close_room: after("create_room", { room_id: "room_id" }),
};

const BOARD: Record<string, Case> = {
  ...each(
    `board__move_task board__assign_task board__task_move_to_board board__ask_question
    board__request_approval board__add_dependency`,
    after("board__create_task", { task_id: "id" }, () => ({ agent: undefined, depends_on: undefined })),
  ),
  async board__start_task({ objects }, perform) {
    const { id } = await perform("board__create_task", {
      stage: "In progress",
      agent: undefined,
      depends_on: undefined,
    });
    const { execution_id } = await perform("board__assign_task", { task_id: id, agent: objects.agent_name });
    // Assigning it has started a run.
    await until(() => perform("get_execution_result", { execution_id }), { status: "success" });
    return { task_id: id };
  },
  board__remove_dependency: after("board__add_dependency", { task_id: "task_id" }),
  board__delete_attachment: after("board__add_attachment", { attachment_id: "id" }),
  board__delete_note: after("board__create_note", { project: "project", note_id: "id" }),
  board__delete_test_case: async (_world, perform) => ({
    test_case_id: (await perform("board__add_test_cases")).test_cases.at(-1).id,
  }),
};

export const CASES: Record<string, Case> = {
  ...GATEWAY,
  ...AGENTS,
  ...BOARD,
  ...RUNNER,
  ...GITHUB,
  ...OTHER_VENDORS,
};
