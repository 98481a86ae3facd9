import type { JsonObject } from "../json.ts";
import type { Platform } from "../platform.ts";
import type { Operation } from "./operation.ts";

const OUTLINED = [
  "name",
  "access",
  "admits",
  "browserOnly",
  "group",
  "route",
  "tool",
  "shorthand",
  "audited",
  "server",
] as const;

/** As much of an operation as it takes to decide who may see and call it. */
export type Outline = Pick<Operation, (typeof OUTLINED)[number]>;

export const outlineOf = (operation: Operation): Outline =>
  Object.fromEntries(OUTLINED.map((field) => [field, operation[field]])) as Outline;

export interface BuiltInTool {
  operation: Outline;
  definition: JsonObject;
}

export function toolDefinition({
  name,
  description,
  group,
  input,
  creates,
}: Pick<Operation, "name" | "description" | "group" | "input" | "creates">): JsonObject {
  return {
    name,
    description,
    inputSchema: input.toJSONSchema({ io: "input" }),
    annotations: { readOnlyHint: group === "read", destructiveHint: group !== "read" && !creates },
  };
}

/** The operation itself, for which the catalogue may have to be loaded. */
export async function inFull(platform: Platform, outline: Outline): Promise<Operation> {
  const whole =
    "handler" in outline
      ? outline
      : (await platform.operations()).find(({ route }) => route === outline.route);
  return whole as Operation;
}
