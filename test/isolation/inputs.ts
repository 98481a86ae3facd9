// Makes each operation's input from its schema, its route and the victim's objects.
import { gzipSync } from "fflate";
import { inputSchemaOf } from "../../core/calls/bounds.ts";
import { routeOf } from "../../workers/api/route.ts";
import { skillText, tarOf } from "../support/git-host.ts";
import { unique } from "../support/make.ts";
import { PLAN } from "../support/nevermined.ts";
import { LINE } from "../support/twilio.ts";
import { HOSTILE, secret } from "./world/marks.ts";

/** Not the victim's text, so that a reply which echoes an input gives nothing away. */
const WORDS = `new ${HOSTILE}`;
const FREE_TEXT = /^(description|title|topic|message|question|reason|instructions|caption|response_text)$/;
const REFERENCE = /(^|_)(id|ids|agent|agents)$|^agent_name$/;

const archive = Buffer.from(
  gzipSync(await tarOf({ "template.yaml": "name: packed", "CLAUDE.md": "Help." })),
).toString("base64");
const data = Buffer.from(await tarOf({ "data/notes.txt": "Notes" })).toString("base64");

/** Values for required fields whose schemas ask for more than a type. */
const formed = ({ broken, slack }) => ({
  ...PLAN,
  ...LINE,
  ...slack.secrets,
  ...{ to_number: "+14155550124", number: 7, run_id: 1, thread_id: "thread", workflow: "ci.yml" },
  name: unique("new"),
  new_name: unique("new"),
  url: broken,
  fields: { token: secret("replacement") },
  token: `sk-ant-oat01-${secret("token")}`,
  pat: secret("pat"),
  ...oneTool,
  cron_expression: "0 9 29 2 *",
  event_type: "new.thing",
  report_type: "new.thing",
  tags: ["victim-tag"],
  skills: ["library-skill"],
  stage: "Review",
  stages: ["Backlog", "In progress", "Review", "Done"],
  tasks: [{ id: "one", message: WORDS }],
  blocks: [{ id: "block-0", kind: "markdown", payload: { markdown: WORDS } }],
  ...{ archive, tar_base64: data, repo_owner: "acme", repo_name: "skills", repository: "acme/skills" },
  ...{ file: "abcdefghij0123456789ab", ids: ["1:2"], team: "1", environment: "victim-cloud", process_id: 1 },
  ...{ metric: "CPUUtilization", width: 800, height: 600, dedup_label: "once", key: "Enter", tool: "echo" },
});

const address = () => ({ email: `${unique("new")}@example.com` });
const hosted = { name: "victim-hosted" };
const personal = { name: "victim-personal" };
const synced = { agent_name: "victim-synced" };
const aSkill = () => ({ content: skillText(unique("new")) });
/** A rule or limit on every tool would refuse the requests that follow, whatever their rights. */
const oneTool = { tools: ["patchbay@ask_patchbay"] };
const limit = { ...oneTool, window: "hour", max_calls: 1000 };
const backup = { migrations: [], tables: [] };
const manifest = { id: "backup", key_id: "key", stores: { main: backup, audit: backup } };

/** Where one operation needs something else. `undefined` leaves a field out. */
const particular = ({ objects, keeper, workshop }, { broken, model, telegram }) => ({
  ...{
    initialize_github_sync: synced,
    get_git_status: synced,
    get_git_log: synced,
    get_git_sync_state: synced,
  },
  ...{
    git_sync: synced,
    git_pull: synced,
    reset_to_main_preserve_state: synced,
    get_agent_ssh_access: synced,
  },
  ...{ get_agent_key_health: synced, verify_held_key: synced, regenerate_held_key: synced },
  list_evidence: { agent_name: "victim-builder", execution_id: workshop.execution_id },
  get_evidence: { agent_name: "victim-builder", execution_id: workshop.execution_id },
  connect_telegram: { bot_token: telegram.token },
  set_agent_phone: { auth_token: LINE.auth_token },
  share_file: { execution_id: undefined },
  commit_push: { branch: "new", files: [{ path: "a.txt", content: "A" }] },
  run_logs: { run_id: 1 },
  pr_review: { body: WORDS },
  create_user: address(),
  invite_user: address(),
  edit_user: { email: undefined, name: WORDS },
  edit_webhook: { enabled: true },
  pr_create: { head: "new" },
  create_credential: { type: "bearer", fields: { token: secret("new") } },
  grant_credential: { task_id: undefined, project: undefined },
  revoke_credential_grant: { name: "victim-fetched" },
  fetch_credential: { name: "victim-fetched", execution_id: undefined },
  register_server: { credential: undefined },
  close_room: { reason: "done" },
  create_rule: oneTool,
  put_rule: { ...oneTool, name: unique("new") },
  import_servers: {
    content: JSON.stringify({
      mcpServers: { [unique("new")]: { url: broken, headers: { "X-Pass": secret("import") } } },
    }),
  },
  apply_configuration: { content: "version: 1" },
  set_native_server: { credential: undefined, enabled: true },
  put_cloud_environment: {
    name: "victim-cloud",
    region: "eu-west-1",
    credential: "victim-aws",
    base_url: broken,
    project: undefined,
  },
  delete_cloud_environment: { name: "victim-cloud" },
  metric_series: { namespace: "AWS/EC2" },
  logs_search: { log: "app" },
  errors_list: { log: "app" },
  project_files: { project: "1" },
  ...{ start_server: hosted, stop_server: hosted, restart_server: hosted, get_server_log: hosted },
  ...{ get_connection: personal, set_personal_token: personal, disconnect_server: personal },
  connect_server: { name: "victim-oauth" },
  create_limit: limit,
  put_limit: { ...limit, name: unique("new") },
  explain_call: { tool: "victim-server__echo", caller: "agent:victim-agent" },
  set_mcp_url: { url: "https://example.com/mcp" },
  ...{
    read_backup_changes: { id: "backup" },
    read_backup_blob: { id: "blob" },
    end_backup: { id: "backup" },
  },
  ...{ begin_restore: manifest, finish_restore: manifest },
  ...{ read_backup_table: { table: "users" }, write_restore_rows: { table: "users", rows: [] } },
  rename_agent: { name: "victim-peer" },
  set_agent_owner: { user_id: keeper.id },
  get_a2a_task: { task_id: "remote" },
  call_a2a_agent: { task_id: undefined, execution_id: undefined },
  register_a2a_endpoint: { agent_name: undefined, credentials: secret("endpoint") },
  list_a2a_endpoints: { agent_name: undefined },
  remove_a2a_endpoint: { agent_name: undefined },
  set_a2a_inbound_allowlist: { add: ["new@example.com"] },
  set_connector: { enabled: true },
  set_default_model: { ...model.runtime, credential: "victim-model" },
  write_agent_file: { content: WORDS },
  inject_credentials: { files: { ".env": `WORD=${secret("injected")}` } },
  delete_credential_file: { path: ".env" },
  upload_skill: aSkill(),
  upload_agent_skill: aSkill(),
  add_skill_source: { credential: undefined, tag: undefined },
  read_skill_file: { skill_name: "victim-skill", path: undefined },
  remove_agent_skill: { skill_name: "victim-skill" },
  get_system_skill: { skill_name: "patchbay-task-workflow" },
  deploy_system: {
    manifest: JSON.stringify({ name: unique("new"), agents: { one: { template: "local:triage" } } }),
  },
  chat_with_agent: { execution_id: undefined },
  set_reminder: { delay_seconds: 86_400 },
  ask_operator: { request_id: unique("new") },
  respond_to_operator_queue: { acknowledge_divergence: true },
  create_task: { depends_on: [objects.depends_on] },
  task_create_on_board: { depends_on: [objects.depends_on] },
  task_move_to_board: { board: "victim-board" },
  delete_board: { board: "victim-board" },
  add_attachment: { content: WORDS },
});

function sample(schema, field: string, values) {
  const { type, format, minimum, exclusiveMinimum = 0 } = schema;
  const [first] = schema.anyOf ?? schema.oneOf ?? [];
  if (first) return sample(first, field, values);
  if (schema.enum || "const" in schema) return schema.const ?? schema.enum[0];
  if (type === "array") return [sample(schema.items, field, values)];
  if (type === "boolean") return true;
  if (type === "integer" || type === "number") return Math.max(minimum ?? 1, exclusiveMinimum + 1);
  if (type !== "object") return format === "email" ? address().email : WORDS;
  const entry = (name) => [name, values[name] ?? sample(schema.properties[name], name, values)];
  return Object.fromEntries((schema.required ?? []).map(entry));
}

/** The fields without which an operation cannot be sent. */
export const neededBy = (operation): string[] => [
  ...(inputSchemaOf(operation).required ?? []),
  ...routeOf(operation).parameters,
];

/** The same without its filters, which together would match nothing. */
export function unfiltered(operation, input) {
  const needed = neededBy(operation);
  return Object.fromEntries(Object.entries(input).filter(([field]) => needed.includes(field)));
}

/** An input that names the victim's objects wherever it can name any. */
export function inputFor(operation, victim, services) {
  const { properties } = inputSchemaOf(operation);
  const { path, parameters } = routeOf(operation);
  const given = particular(victim, services)[operation.name] ?? {};
  const values = formed(services);
  const fill = (field: string) => {
    if (field in given) return given[field];
    const object =
      victim.objects[new RegExp(`[\\w-]+/:${field}\\b`).exec(path)?.[0]] ?? victim.objects[field];
    if (object !== undefined) return object;
    const isNeeded = neededBy(operation).includes(field) || field === "repository";
    if (!isNeeded) return FREE_TEXT.test(field) ? WORDS : undefined;
    const mustExist = parameters.includes(field) || REFERENCE.test(field);
    if (field in values && !(mustExist && field === "name")) return values[field];
    if (!mustExist) return sample(properties[field], field, values);
    throw new Error(
      `The victim has nothing for "${field}" of ${operation.name} (${operation.route}). Make one in test/isolation/world, and add it to the \`objects\` there.`,
    );
  };
  const entries = Object.keys(properties).map((field) => [field, fill(field)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
