// A 2025 tool can insist on being run as a task. Patchbay runs the task, and its client makes an ordinary call.
import type { Context } from "../../calls/context.ts";
import { asObject, type JsonObject } from "../../json.ts";
import type { Tool } from "../../registry/directory.ts";
import type { Server } from "../../registry/servers.ts";
import type { Answer } from "../../upstream/exchange.ts";
import { relay } from "../relay.ts";
import type { McpRequest } from "../request.ts";
import { aside } from "./call.ts";

const taskOnly = new WeakMap<Tool, boolean>();

export function isTaskOnly(tool: Tool): boolean {
  if (!taskOnly.has(tool))
    taskOnly.set(tool, asObject(tool.definition().execution).taskSupport === "required");
  return taskOnly.get(tool) === true;
}

export async function relayAsTask(
  context: Context,
  server: Server,
  request: McpRequest,
  params: JsonObject,
): Promise<Answer> {
  // A later round goes on with whichever of the two requests below was asked the question.
  const started = await relay(context, server, request, { ...params, task: {} });
  const taskId = "result" in started ? asObject(started.result.task).taskId : undefined;
  if (taskId === undefined) return started;
  try {
    return await relay(context, server, { ...request, method: "tasks/result" }, { taskId });
  } catch (error) {
    context.platform.defer(
      relay(context, server, aside(request, "tasks/cancel"), { taskId }).catch(() => {}),
    );
    throw error;
  }
}
