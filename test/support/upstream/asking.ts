import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { UpstreamOptions } from "./start.ts";

export const NAME_FORM = {
  method: "elicitation/create",
  params: {
    message: "Who are you?",
    requestedSchema: { type: "object", properties: { name: { type: "string" } } },
  },
};
export const SAMPLE = {
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: { type: "text", text: "Say hi" } }], maxTokens: 5 },
};
export const ROOTS = { method: "roots/list", params: {} };

/** The ways in which a server can ask. `standalone` uses the session's GET stream rather than the call's own. */
export const ASKERS = ["sessions", "standalone", "http+sse", "modern"] as const;

/** A server whose tool `ask` puts its `questions` to the client one by one, and answers with the JSON of the responses. */
export function asking(how: (typeof ASKERS)[number]): UpstreamOptions {
  const inRounds = ({ questions }, { context }) => {
    const { inputResponses, requestState } = context.mcpReq;
    const responses = [...JSON.parse(requestState() ?? "[]"), ...Object.values(inputResponses ?? {})];
    const next = questions[responses.length];
    if (!next) return JSON.stringify(responses);
    return { resultType: "input_required", inputRequests: { next }, requestState: JSON.stringify(responses) };
  };
  const byRequests = async ({ questions, timeout }, { context, server }) => {
    const responses = [];
    const send = how === "standalone" ? server.request.bind(server) : context.sendRequest;
    for (const question of questions) responses.push(await send(question, ResultSchema, { timeout }));
    return JSON.stringify(responses);
  };
  const tools = [{ name: "ask", run: how === "modern" ? inRounds : byRequests }];
  return { kind: how === "standalone" ? "sessions" : how, reply: "sse", tools };
}
