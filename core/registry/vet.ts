import { PromptSchema, ResourceSchema, ResourceTemplateSchema, ToolSchema } from "@modelcontextprotocol/core";
import type { entries } from "../../schema/registry.ts";
import { isObject, type JsonObject, nestsTooDeeply, TOO_DEEP } from "../json.ts";
import { mirroredParams } from "../protocol/mirror.ts";
import { loosenRoot, schemaProblem } from "./json-schema.ts";

export type Entry = Omit<typeof entries.$inferSelect, "serverId" | "holder" | "version">;

const MAX_DEFINITION_LENGTH = 512 * 1024;

const SHAPES = {
  tool: ToolSchema,
  prompt: PromptSchema,
  resource: ResourceSchema,
  template: ResourceTemplateSchema,
};

/** Servers written in other languages often send null for a member that they do not have. Clients refuse that. */
function withoutNulls(definition: JsonObject): JsonObject {
  const optional =
    /^(title|description|annotations|icons|outputSchema|inputSchema|arguments|mimeType|size|execution|_meta)$/;
  return Object.fromEntries(
    Object.entries(definition).filter(([key, value]) => value !== null || !optional.test(key)),
  );
}

function repairTool(tool: JsonObject): { repaired: JsonObject; problem?: string } {
  const { inputSchema = {}, outputSchema } = tool;
  for (const [name, schema] of Object.entries({ inputSchema, outputSchema })) {
    const problem = isObject(schema) && schemaProblem(schema);
    if (problem) return { repaired: tool, problem: `Its ${name} is invalid: ${problem}.` };
  }
  const repaired = { ...tool };
  if (isObject(inputSchema)) {
    const loosened = { type: "object", ...loosenRoot(inputSchema) };
    const dangling = schemaProblem(loosened);
    if (dangling)
      return { repaired, problem: `Its inputSchema cannot be made one object schema: ${dangling}.` };
    repaired.inputSchema = loosened;
  }
  if (isObject(outputSchema) && "properties" in outputSchema)
    repaired.outputSchema = { type: "object", ...outputSchema };
  const mirrored = mirroredParams(repaired.inputSchema);
  return { repaired, problem: "problem" in mirrored ? `${mirrored.problem}.` : undefined };
}

function shapeProblem(kind: Entry["kind"], definition: string): string | undefined {
  const issue = SHAPES[kind].safeParse(JSON.parse(definition)).error?.issues[0];
  return issue && `Its ${issue.path.join(".")} is invalid: ${issue.message}.`;
}

/** Clients reject a whole list for one bad entry, so each is repaired, or else held back with the reason. */
export function vet(kind: Entry["kind"], name: string, sent: JsonObject): Entry {
  const unkept = (reason: string): Entry => ({
    kind,
    name,
    definition: "{}",
    problem: `Its definition ${reason}.`,
  });
  if (nestsTooDeeply(sent)) return unkept(TOO_DEEP);
  const cleaned = withoutNulls(sent);
  const { repaired, problem } =
    kind === "tool" ? repairTool(cleaned) : { repaired: cleaned, problem: undefined };
  const definition = JSON.stringify(repaired);
  if (definition.length > MAX_DEFINITION_LENGTH) return unkept(`is over ${MAX_DEFINITION_LENGTH / 1024} KB`);
  return { kind, name, definition, problem: problem ?? shapeProblem(kind, definition) ?? null };
}
