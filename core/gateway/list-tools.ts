import QuickLRU from "quick-lru";
import { asObject, type JsonObject } from "../json.ts";
import { type Directory, directoryOf, type Tool } from "../registry/directory.ts";
import { type Method, ownResult } from "./request.ts";
import { mayUse, toolsAt } from "./visibility.ts";

/** Lists are kept for so many distinct grant sets that they could hold about this many tools between them. */
const KEPT_TOOLS = 20_000;

const prepared = new WeakMap<Directory, QuickLRU<string, string>>();

export function publishTool(name: string, tool: Tool, modern: boolean): JsonObject {
  const definition: JsonObject = { ...tool.definition(), name };
  // A 2025 client rejects the whole list over an output schema that is not an object's.
  if (!modern && asObject(definition.outputSchema).type !== "object") definition.outputSchema = undefined;
  return definition;
}

/** Answers from text that is prepared once for all callers with the same rights. */
export const listTools: Method = async (context, request) => {
  const { caller } = context;
  const { endpoint, modern } = request;
  const directory = await directoryOf(context);
  let lists = prepared.get(directory);
  if (!lists) {
    lists = new QuickLRU({ maxSize: Math.ceil(KEPT_TOOLS / (2 * directory.tools.size + 50)) });
    prepared.set(directory, lists);
  }

  const key = JSON.stringify([endpoint, modern, caller.role, caller.instanceAdmin, caller.layers]);
  let list = lists.get(key);
  if (list === undefined) {
    const granted = [...toolsAt(directory, endpoint)].filter(([, tool]) => mayUse(caller, tool));
    const tools = granted.map(([name, tool]) => publishTool(name, tool, modern));
    list = JSON.stringify(ownResult(request, { tools }).result);
    lists.set(key, list);
  }
  return { prepared: list };
};
