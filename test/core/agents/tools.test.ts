// Clients and agents' prompts are written against these names. A tool may gain arguments and fields, but lose none.
import { expect, test } from "vitest";
import { z } from "zod";
import { operations } from "../../../core/catalogue.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { agentKey, lendOut, withAgents } from "../../support/fleet.ts";
import { newWorkspace } from "../../support/setup.ts";

const TASK = "model allowed_tools system_prompt";
const SCHEDULE = `timezone description enabled timeout_seconds allowed_tools model max_retries retry_delay_seconds
  validation_enabled validation_prompt validation_timeout_seconds deliver_to_workspace_email`;
const ONE_SCHEDULE = "agent_name* schedule_id*";

/** Each tool's arguments, with a star on the required, and its result's fields. `[]` marks a list and `text` prose. */
const TOOLS = {
  list_agents: ["", "[] name status created mcp_exposed"],
  get_agent: ["name*", "name status created mcp_exposed"],
  get_agent_info: [
    "name*",
    `has_template agent_name display_name tagline description version author resources
    capabilities commands mcp_servers sub_agents tools skills use_cases status`,
  ],
  create_agent: [
    "name* template resources tools mcp_servers custom_instructions source_branch import_intent ephemeral",
    "name status",
  ],
  rename_agent: ["name* new_name*", "name"],
  delete_agent: ["name*", "text"],
  start_agent: ["name*", "text"],
  stop_agent: ["name*", "text"],
  list_templates: ["", "[] id display_name description mcp_servers resources"],
  export_agent_data: ["name*", "tar_base64"],
  import_agent_data: ["name* tar_base64*", "restored"],
  chat_with_agent: [
    `agent_name* message* parallel async ${TASK} timeout_seconds inject_result chat_session_id execution_id`,
    "response status agent execution_id async_mode message",
  ],
  get_chat_history: ["agent_name*", "[] role content timestamp"],
  get_agent_logs: ["agent_name* lines", "text"],
  fan_out: [
    `agent_name* tasks* max_concurrency timeout_seconds ${TASK} async_mode`,
    "fan_out_id status total completed failed results agent execution_ids task_count message",
  ],
  list_recent_executions: ["agent_name* limit status", "agent_name execution_count executions"],
  get_execution_result: [
    "agent_name* execution_id* include_log",
    `execution_id agent_name status message response error started_at completed_at duration_ms triggered_by cost
    context_used context_max model_used execution_log`,
  ],
  get_fan_out_result: [
    "agent_name* fan_out_id*",
    "agent_name fan_out_id status total completed failed running results",
  ],
  get_agent_activity_summary: ["agent_name hours", "agent_name hours total_activities by_type by_agent"],
  list_agent_schedules: ["agent_name*", "agent_name schedule_count schedules"],
  create_agent_schedule: [`agent_name* name* cron_expression* message* ${SCHEDULE}`, "status schedule"],
  get_agent_schedule: [
    ONE_SCHEDULE,
    `id agent_name created_at updated_at last_run_at next_run_at ${SCHEDULE}`,
  ],
  update_agent_schedule: [`${ONE_SCHEDULE} name cron_expression message ${SCHEDULE}`, "status schedule"],
  delete_agent_schedule: [ONE_SCHEDULE, "status schedule_id message"],
  toggle_agent_schedule: [`${ONE_SCHEDULE} enabled*`, "status schedule_id schedule_name next_run_at"],
  trigger_agent_schedule: [ONE_SCHEDULE, "status schedule_id execution_id message"],
  get_schedule_executions: [
    "agent_name* schedule_id limit",
    "agent_name schedule_id execution_count executions",
  ],
  list_skills: ["", "count skills message hint"],
  get_skill: ["skill_name*", "name description path version source content"],
  get_skills_library_status: [
    "",
    "configured cloned last_sync skill_count branch commit_sha sources source_count enabled_source_count shadowed_count",
  ],
  assign_skill_to_agent: ["agent_name* skill_name*", "success message delivery"],
  set_agent_skills: ["agent_name* skills*", "success agent_name skills_assigned skills delivery removal"],
  sync_agent_skills: ["agent_name*", "success message skills_injected skills_unchanged warnings conflicts"],
  get_agent_skills: ["agent_name*", "agent_name skill_count skills"],
  run_skill: ["skill_name* input", "response"],
  list_runnable_skills: ["", "enabled count skills message"],
  list_tags: ["", "tags"],
  get_agent_tags: ["agent_name*", "agent_name tags"],
  tag_agent: ["agent_name* tag*", "agent_name tags"],
  untag_agent: ["agent_name* tag*", "agent_name tags"],
  set_agent_tags: ["agent_name* tags*", "agent_name tags"],
  deploy_system: [
    "manifest* dry_run strict",
    `status system_name agents_created agents_to_create prompt_updated permissions_configured schedules_created
    tags_configured system_view_created warnings failed`,
  ],
  list_systems: ["", "systems"],
  restart_system: ["system_name*", "restarted failed"],
  get_system_manifest: ["system_name*", "text"],
  get_fleet_health: ["", "success enabled last_check_at summary agents"],
  get_agent_health: [
    "agent_name*",
    "success agent_name aggregate_status last_check_at docker network business issues uptime_percent_24h avg_latency_24h_ms",
  ],
  trigger_health_check: ["agent_name*", "success agent_name aggregate_status last_check_at issues message"],
  emit_event: [
    "event_type* payload",
    "success event_id source_agent event_type subscriptions_triggered created_at",
  ],
  subscribe_to_event: [
    "source_agent* event_type* target_message*",
    "success subscription_id subscriber_agent source_agent event_type message",
  ],
  list_event_subscriptions: ["direction", "agent_name direction count subscriptions"],
  delete_event_subscription: ["subscription_id*", "success message"],
  run_agent_loop: [
    `message* max_runs* agent_name stop_signal delay_seconds timeout_per_run max_duration_seconds max_cost_usd
    no_progress_threshold on_failure max_consecutive_failures model allowed_tools`,
    "success loop_id status agent_name max_runs on_failure",
  ],
  get_loop_status: [
    "loop_id*",
    `success loop_id agent_name status stop_reason max_runs runs_completed failed_runs last_response error
    total_cost elapsed_seconds created_at started_at completed_at runs`,
  ],
  stop_loop: ["loop_id*", "success loop_id status"],
  set_reminder: [
    "message* delay_seconds fire_at agent_name model timeout_seconds allowed_tools",
    "success id status fire_at autonomy_hold warning",
  ],
  list_reminders: ["agent_name status", "success reminders"],
  cancel_reminder: ["reminder_id* agent_name", "success id status"],
};

const CONNECTOR_TOOLS = {
  list_playbooks: ["agent", "agent playbooks"],
  run_playbook: ["name* input agent", "agent response execution_id"],
  ask: ["message* agent", "agent response execution_id"],
};

const words = (text: string): string[] => text.split(/\s+/).filter(Boolean);
const starred = (names: string[]) => names.filter((name) => name.endsWith("*")).sort();

function fieldsOf(schema): string[] {
  if (schema.type === "string") return ["text"];
  if (schema.type === "array") return ["[]", ...fieldsOf(schema.items)];
  return (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.flatMap(fieldsOf) ?? Object.keys(schema.properties);
}

async function expectTools(actor, expected: Record<string, string[]>) {
  const { tools } = (await rpcClient(actor).request("tools/list")).result;
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(expected)));
  for (const [name, [input, output]] of Object.entries(expected)) {
    const { properties = {}, required = [] } = tools.find((tool) => tool.name === name).inputSchema;
    const taken = Object.keys(properties).map((key) => (required.includes(key) ? `${key}*` : key));
    expect(taken, name).toEqual(expect.arrayContaining(words(input)));
    expect(starred(taken), name).toEqual(starred(words(input)));
    const declared = operations.find((operation) => operation.name === name).output;
    expect(fieldsOf(z.toJSONSchema(declared, { io: "input" })), name).toEqual(
      expect.arrayContaining(words(output)),
    );
  }
}

test("the tools for agents keep their names, arguments and results", async () => {
  await expectTools(await newWorkspace(), TOOLS);
});

test("the connector's tools keep their names, arguments and results", async () => {
  const team = await newWorkspace();
  await withAgents(team, ["one"]);
  await lendOut(team, "one");
  await expectTools(await agentKey(team, "one", "connector/key"), CONNECTOR_TOOLS);
});
