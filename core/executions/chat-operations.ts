import { z } from "zod";
import type { Agent } from "../agents/agent.ts";
import { taskableAgent } from "../agents/reach.ts";
import { modelChoice } from "../agents/runtime-settings.ts";
import type { Context } from "../calls/context.ts";
import { operation } from "../calls/operation.ts";
import { Failure } from "../failure.ts";
import { accept, callingRun, newExecutionId, type Task, termsOf } from "./accept.ts";
import { patienceMs, waitFor } from "./control.ts";
import { conversationOf, sessionName } from "./conversation.ts";
import { describeExecution, executionView } from "./describe.ts";
import { delivered, idempotencyKey, once } from "./resends.ts";

export const agentMessage = z.string().min(1).max(100_000);

/** The arguments with which a caller can adjust a task. */
export const wishes = {
  model: modelChoice,
  allowed_tools: z
    .array(z.string().max(200))
    .max(500)
    .optional()
    .describe("Narrows the agent's tools to these"),
  system_prompt: z.string().max(50_000).optional().describe("Added to the agent's instructions"),
};

const receipt = z.object({
  status: z.enum(["accepted", "queued_timeout"]),
  agent: z.string(),
  execution_id: z.string(),
  async_mode: z.literal(true).optional(),
  message: z.string(),
});

/** Where an execution stands to conversations: it is a turn of one, a task that reports to one, or a task apart. */
async function placeOf(
  context: Context,
  agent: Agent,
  input: { parallel: boolean; inject_result: boolean; chat_session_id?: string; execution_id?: string },
): Promise<Pick<Task, "trigger" | "conversationId" | "lane">> {
  const own = conversationOf(context.caller, agent, input.chat_session_id);
  if (!input.parallel) return { trigger: "chat", conversationId: own, lane: own };
  if (!input.inject_result) return { trigger: "task" };
  // What an agent hands to itself comes back to the conversation that it was having.
  const run =
    context.caller.agent?.id === agent.id ? await callingRun(context, input.execution_id) : undefined;
  return { trigger: "task", conversationId: run?.conversationId ?? own };
}

export const chatWithAgent = operation({
  name: "chat_with_agent",
  description:
    "Send an agent a message and get its reply. If that takes long you get a receipt and the work goes on: poll get_execution_result. Sending the same call again joins it.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/chat",
  tool: true,
  input: z.object({
    agent_name: z.string(),
    message: agentMessage,
    parallel: z
      .boolean()
      .default(false)
      .describe("Run it as a task without history, not as a turn of your conversation"),
    async: z.boolean().default(false).describe("Return a receipt at once"),
    ...wishes,
    timeout_seconds: z
      .number()
      .positive()
      .optional()
      .describe("Ends the work sooner than the agent's own limit"),
    chat_session_id: sessionName,
    inject_result: z.boolean().default(false).describe("Add a parallel task's reply to the conversation"),
    execution_id: z
      .string()
      .optional()
      .describe("For an agent that calls with its own key: the run that it calls from"),
    idempotency_key: idempotencyKey,
  }),
  output: z.union([executionView, receipt]).and(z.object({ replayed: z.literal(true).optional() })),
  target: taskableAgent,
  async handler(context, { idempotency_key, ...input }, agent) {
    const { platform } = context;
    const deadline = Date.now() + patienceMs(platform);
    const isTurn = !input.parallel;
    const task = {
      ...(await termsOf(context, agent, input)),
      id: newExecutionId(),
      message: input.message,
      ...(await placeOf(context, agent, input)),
    };
    const request = {
      arguments: ["chat", agent.id, input],
      idempotencyKey: idempotency_key,
      workId: task.id,
      isTurn,
    };
    const { workId: id, replayed } = await once(context, request, (alongside) =>
      accept(platform, agent, [task], alongside),
    );

    const about = { agent: agent.name, execution_id: id, replayed: replayed || undefined };
    const poll = `Poll get_execution_result with agent_name "${agent.name}" and execution_id "${id}".`;
    if (input.async)
      return { ...about, status: "accepted" as const, async_mode: true as const, message: poll };
    const execution = await waitFor(platform, id, deadline);
    if (!execution)
      return { ...about, status: "queued_timeout" as const, message: `The agent is still working. ${poll}` };
    if (isTurn && !context.abandoned?.()) await delivered(context, id);
    if (execution.status === "success")
      return { ...describeExecution(agent, execution), replayed: about.replayed };
    throw new Failure(
      "execution_failed",
      `Execution ${id} ${execution.status === "failed" ? "failed" : "was cancelled"}: ${execution.error}`,
    ).with({ execution_id: id });
  },
});

export const chatOperations = [chatWithAgent];
