import { Environment } from "@marcbachmann/cel-js";
import type { JsonObject } from "../../json.ts";
import type { Act } from "../scope.ts";
import { toValue } from "./values.ts";

const cel = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
  .registerVariable("args", "map")
  .registerVariable({ name: "tool", schema: { server: "string", name: "string", read_only: "bool" } })
  .registerVariable({
    name: "caller",
    schema: { person: "string", role: "string", groups: "list<string>", key: "string", agent: "string" },
  });

export type Condition = ReturnType<typeof cel.parse>;

export const compile = (expression: string): Condition => cel.parse(expression);

/** The first line of an error. The rest quotes the expression, which callers are not shown. */
export function reasonOf(error: unknown): string {
  return String((error as Error).message.split("\n", 1)).slice(0, 300);
}

/** What is wrong with an expression, of all that can be known before a call. */
export function problemWith(expression: string): string | undefined {
  const { valid, type, error } = cel.check(expression);
  if (!valid) return reasonOf(error);
  return type === "bool" || type === "dyn" ? undefined : `It must be true or false, but gives a ${type}`;
}

export function variablesOf({ actor, role, tool }: Required<Act>, args: JsonObject): JsonObject {
  const { user, groups, key, agent } = actor;
  return {
    args: toValue(args),
    tool: { server: tool.server, name: tool.name, read_only: tool.group === "read" },
    caller: { person: user.name, role, groups, key: key?.id ?? "", agent: agent?.name ?? "" },
  };
}
