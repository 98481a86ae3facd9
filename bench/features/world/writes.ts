// Each feature's main write. The same inputs fill an instance and are timed on it.
import type { Upstream } from "../../contenders/contender.ts";
import { oneOf, prose, several, title, word } from "../invent.ts";
import type { Input } from "../send.ts";

/** What an input can refer to. */
export interface Makings {
  upstream: Upstream;
  modelUrl: string;
  /** A name that nothing has yet. */
  fresh(kind: string): string;
  /** One of the things made so far. A quarter of the time it is the first, so that its share grows with the whole. */
  any(kind: string): string;
}

export interface Write {
  operation: string;
  /** How many a usual team has. */
  usual: number;
  input(makings: Makings): Input;
  /** What it makes, if others refer to that, and the field of its reply that identifies it. */
  makes?: [kind: string, field: string];
  /** Whether an agent makes it, with its own key. */
  byAgent?: true;
}

const grants = ({ any }: Makings): string[] => [
  ...new Set(several(5, () => any("servers")).map((name) => name + oneOf(["", "@read"]))),
];
const priority = (): string => oneOf(["urgent", "high", "medium", "low"]);
const markdown = (): object => ({ markdown: prose(600) });

/** In an order in which each finds what it refers to. */
export const WRITES: Write[] = [
  {
    operation: "create_credential",
    usual: 8,
    makes: ["credentials", "name"],
    input: (m) => ({ name: m.fresh("token"), type: "bearer", fields: { token: m.upstream.token } }),
  },
  {
    operation: "register_server",
    usual: 8,
    makes: ["servers", "name"],
    input: (m) => ({
      name: m.fresh(word()),
      url: `${m.upstream.url}/${m.fresh("invented")}`,
      credential: m.any("credentials"),
    }),
  },
  {
    operation: "create_group",
    usual: 4,
    makes: ["group_id", "id"],
    input: (m) => ({ name: m.fresh(word()), description: title(), grants: grants(m) }),
  },
  {
    operation: "create_user",
    usual: 20,
    makes: ["user_id", "id"],
    input: (m) => ({ email: `${m.fresh(word())}@example.com`, name: title(), grants: grants(m) }),
  },
  {
    operation: "add_group_member",
    usual: 20,
    input: (m) => ({ group_id: m.any("group_id"), user_id: m.any("user_id") }),
  },
  {
    operation: "create_key",
    usual: 30,
    input: (m) => ({ name: m.fresh(word()), grants: grants(m) }),
  },
  {
    operation: "create_agent",
    usual: 8,
    makes: ["agent_name", "name"],
    input: (m) => ({
      name: m.fresh(word()),
      description: title(),
      instructions: prose(800),
      grants: grants(m),
      runtime: { provider: "openai-compatible", base_url: m.modelUrl, model: "bench" },
    }),
  },
  {
    operation: "tag_agent",
    usual: 12,
    input: (m) => ({ agent_name: m.any("agent_name"), tag: word() }),
  },
  {
    operation: "upload_skill",
    usual: 10,
    makes: ["skill_name", "name"],
    input: (m) => ({
      content: `---\nname: ${m.fresh(word())}\ndescription: ${title()}\n---\n${prose(1500)}`,
    }),
  },
  {
    operation: "assign_skill_to_agent",
    usual: 12,
    input: (m) => ({ agent_name: m.any("agent_name"), skill_name: m.any("skill_name") }),
  },
  {
    operation: "write_agent_file",
    usual: 20,
    input: (m) => ({ agent_name: m.any("agent_name"), path: `${m.fresh(word())}.md`, content: prose(2000) }),
  },
  {
    operation: "chat_with_agent",
    usual: 50,
    input: (m) => ({ agent_name: m.any("agent_name"), message: prose(200), parallel: oneOf([true, false]) }),
  },
  {
    operation: "fan_out",
    usual: 3,
    input: (m) => ({
      agent_name: m.any("agent_name"),
      tasks: [1, 2, 3, 4, 5].map((id) => ({ id: `task-${id}`, message: prose(100) })),
    }),
  },
  {
    operation: "create_agent_schedule",
    usual: 12,
    input: (m) => ({
      agent_name: m.any("agent_name"),
      name: m.fresh(word()),
      cron_expression: `${oneOf([0, 15, 30])} ${oneOf([3, 9, 17])} 29 2 *`,
      timezone: oneOf(["UTC", "Europe/Berlin", "America/Chicago"]),
      message: prose(100),
    }),
  },
  {
    operation: "emit_event",
    usual: 20,
    byAgent: true,
    input: (m) => ({
      agent_name: m.any("agent_name"),
      event_type: `${word()}.done`,
      payload: { text: prose(50) },
    }),
  },
  {
    operation: "ask_operator",
    usual: 8,
    byAgent: true,
    input: (m) => ({ request_id: m.fresh("ask"), title: title(), question: prose(80) }),
  },
  {
    operation: "send_notification",
    usual: 20,
    byAgent: true,
    input: () => ({ notification_type: oneOf(["info", "alert"]), title: title(), message: prose(80) }),
  },
  {
    operation: "report",
    // An agent may publish only 30 in a minute.
    usual: 6,
    byAgent: true,
    input: () => ({ report_type: `${word()}.weekly`, title: title(), payload: markdown() }),
  },
  {
    operation: "set_canvas",
    usual: 5,
    byAgent: true,
    input: (m) => ({
      canvas_id: m.fresh(word()),
      blocks: several(8, () => ({ kind: "markdown", payload: markdown() })),
    }),
  },
  {
    operation: "create_room",
    usual: 4,
    makes: ["room_id", "room_id"],
    input: (m) => ({ name: title(), agents: [m.any("agent_name")], max_messages: 500 }),
  },
  {
    operation: "post_to_room",
    usual: 50,
    input: (m) => ({ room_id: m.any("room_id"), content: prose(120) }),
  },
  {
    operation: "create_project",
    usual: 2,
    makes: ["project", "name"],
    input: (m) => ({ name: m.fresh(word()), stages: ["Backlog", "In progress", "Review", "Done"] }),
  },
  {
    operation: "board__create_task",
    usual: 100,
    makes: ["task_id", "id"],
    input: (m) => ({
      project: m.any("project"),
      board: "main",
      title: title(),
      description: prose(400),
      stage: oneOf(["Backlog", "In progress", "Review", "Done"]),
      priority: priority(),
    }),
  },
  {
    operation: "board__add_comment",
    usual: 50,
    input: (m) => ({ task_id: m.any("task_id"), text: prose(150) }),
  },
  {
    operation: "board__create_note",
    usual: 10,
    input: (m) => ({ project: m.any("project"), title: m.fresh(word()), body: prose(800) }),
  },
  {
    operation: "run_agent_loop",
    usual: 2,
    input: (m) => ({ agent_name: m.any("agent_name"), message: `{{run}} ${title()}`, max_runs: 2 }),
  },
  {
    operation: "create_rule",
    usual: 4,
    input: (m) => ({
      name: m.fresh(word()),
      effect: oneOf(["deny", "ask"]),
      tools: grants(m),
      when: `has(args.only_${word()})`,
    }),
  },
  {
    operation: "create_limit",
    usual: 2,
    input: (m) => ({ name: m.fresh(word()), tools: grants(m), window: "day", max_calls: 1_000_000 }),
  },
];
