import { z } from "zod";
import { usableAgent } from "../agents/reach.ts";
import { oneAgent } from "../agents/settings.ts";
import { operation } from "../calls/operation.ts";
import { CHECKS, type Check } from "./checks.ts";
import { type Facts, factsAbout } from "./facts.ts";

const checkView = z.object({
  check_id: z.string(),
  category: z.string(),
  severity: z.enum(["hard", "soft", "info"]),
  type: z.literal("static"),
  status: z.enum(["pass", "fail", "skipped"]),
  message: z.string(),
  auto_fixable: z.literal(false),
});

type Outcome = Pick<z.input<typeof checkView>, "status" | "message">;

function outcomeOf(check: Check, facts: Facts): Outcome {
  const judged = (problem: string | false): Outcome =>
    problem ? { status: "fail", message: problem } : { status: "pass", message: `${check.wants}.` };
  if ("problem" in check) return judged(check.problem(facts));
  const { folder } = facts;
  return typeof folder === "string"
    ? { status: "skipped", message: folder }
    : judged(check.inFolder(folder, facts));
}

export const getAgentCompatibilityReport = operation({
  name: "get_agent_compatibility_report",
  description:
    "Check an agent's settings, skills, files and credentials for what would keep it from working well.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/compatibility",
  tool: true,
  input: oneAgent.extend({
    include_ai: z.boolean().optional().describe("Has no effect: no check asks a model"),
  }),
  output: z.object({
    success: z.literal(true),
    agent_name: z.string(),
    overall_status: z.enum(["compatible", "issues", "unavailable"]),
    container_running: z.boolean().describe("Whether it is started and its files can be reached"),
    checks: z.array(checkView),
    hard_count: z.int(),
    soft_count: z.int(),
    info_count: z.int(),
  }),
  target: usableAgent,
  async handler(context, { agent_name }, agent) {
    const facts = await factsAbout(context, agent);
    const checks = CHECKS.map((check): z.input<typeof checkView> => {
      const { id, category, severity } = check;
      return {
        check_id: id,
        category,
        severity,
        type: "static",
        ...outcomeOf(check, facts),
        auto_fixable: false,
      };
    });
    const failed = (level: Check["severity"]): number =>
      checks.filter(({ severity, status }) => severity === level && status === "fail").length;
    const reached = typeof facts.folder !== "string";
    const verdict = failed("hard") + failed("soft") > 0 ? ("issues" as const) : ("compatible" as const);
    return {
      success: true as const,
      agent_name,
      overall_status: reached ? verdict : ("unavailable" as const),
      container_running: reached && agent.status === "running",
      checks,
      hard_count: failed("hard"),
      soft_count: failed("soft"),
      info_count: failed("info"),
    };
  },
});
