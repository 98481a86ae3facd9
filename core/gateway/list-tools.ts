import { asObject, type JsonObject } from "../json.ts";
import type { Tool } from "../registry/directory.ts";
import { preparedList } from "./prepared-list.ts";
import { publishedUri, shelfOf } from "./resources/shelf.ts";
import { widgetReferences } from "./resources/widgets.ts";
import { grantedTools, type View } from "./visibility.ts";

/** A tool's definition as this caller is to see it. */
export function publishTool(view: View, name: string, tool: Tool, modern: boolean): JsonObject {
  const definition: JsonObject = { ...tool.definition(), name };
  // A 2025 client rejects the whole list over an output schema that is not an object's.
  if (!modern && asObject(definition.outputSchema).type !== "object") definition.outputSchema = undefined;
  // Patchbay runs the task, and a client that was told of it would refuse to make an ordinary call.
  if (asObject(definition.execution).taskSupport === "required") definition.execution = undefined;
  for (const { holder, key, uri } of widgetReferences(definition))
    holder[key] = publishedUri(shelfOf(view), tool.source, uri);
  return definition;
}

export const listTools = preparedList("tools", (view, modern) =>
  grantedTools(view).map(([name, tool]) => publishTool(view, name, tool, modern)),
);
