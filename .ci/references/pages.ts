import type { z } from "zod";
import type { Operation } from "../../core/calls/operation.ts";

export interface Declared {
  operation: Operation;
  feature: string;
}

type Schema = z.core.JSONSchema.JSONSchema;

const GENERATED = "`npm run docs` writes this page from the declarations in `core/`.";
const NOTATION = `A field in **bold** is required, and \`= value\` is a default. A field is a text unless its type or its choices follow it.
\`GET /openapi.json\` has every field's description and bounds, and the results.`;

/** Backslashes keep a description from being read as a table's border, as HTML or as emphasis. Code stays as it is. */
const cell = (text: string): string =>
  text
    .replace(/\s+/g, " ")
    .replace(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`))
    .replaceAll("|", "\\|");

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.join("/");
  if (schema.const !== undefined) return String(schema.const);
  const choices = (schema.anyOf ?? schema.oneOf)?.filter(({ type }) => type !== "null");
  if (choices) return [...new Set(choices.map(typeOf))].join("/");
  if (schema.type === "array") return "list";
  const types = [schema.type ?? "any"].flat().filter((type) => type !== "null");
  return types.join("/").replace("string", "text");
}

function fieldsOf({ input }: Operation, leftOut: string[] = []): string {
  const { properties = {}, required = [] } = input.toJSONSchema({ io: "input" });
  const fields = Object.entries(properties as Record<string, Schema>).filter(
    ([name]) => !leftOut.includes(name),
  );
  return fields
    .map(([name, schema]) => {
      const type = typeOf(schema);
      const fallback = JSON.stringify(schema.default) ?? "";
      return [
        required.includes(name) ? `**\`${name}\`**` : `\`${name}\``,
        type === "text" ? "" : ` ${type}`,
        ["", '""', "[]", "{}"].includes(fallback) ? "" : ` = ${cell(fallback)}`,
      ].join("");
    })
    .join(", ");
}

function whoMay({ access, tool, browserOnly }: Operation): string {
  return [access.replace("-", " "), tool === "run" && "in a run", browserOnly && "in a browser"]
    .filter(Boolean)
    .join(", ");
}

function tables(
  declared: Declared[],
  headingOf: (one: Declared) => string,
  columns: Record<string, (operation: Operation) => string>,
): string {
  const row = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const names = Object.keys(columns);
  return [...Map.groupBy(declared, headingOf)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([heading, group]) =>
      [
        `## ${heading}\n`,
        row(names),
        `|${"---|".repeat(names.length)}`,
        ...group.map(({ operation }) => row(Object.values(columns).map((column) => column(operation)))),
      ].join("\n"),
    )
    .join("\n\n");
}

export function toolReference(declared: Declared[]): string {
  const tools = declared.filter(({ operation }) => operation.tool);
  const body = tables(tools, ({ operation, feature }) => operation.server ?? `patchbay: ${feature}`, {
    Tool: ({ name }) => `\`${name}\``,
    "Group and caller": (operation) => `${operation.group}; ${whoMay(operation)}`,
    Does: ({ description }) => cell(description),
    Arguments: (operation) => fieldsOf(operation),
  });
  return `# Tool reference

The ${tools.length} built-in tools, by server. On \`/mcp\` those of \`patchbay\` have these names, and the others are
\`<server>__<tool>\`. The group is what a [grant](tools.md#grants) names, and the caller is the least that one must be.
Each tool is also a [REST route](rest-reference.md). ${GENERATED}

${NOTATION}

${body}
`;
}

function purposeOf(operation: Operation): string {
  const { tool, server, name, description } = operation;
  return tool ? `The tool \`${server ? `${server}__` : ""}${name}\`` : cell(description);
}

/** Patchbay's own tools for runs are hidden from others over MCP, but whoever manages the agent may use their routes. */
function restCallerOf(operation: Operation): string {
  return whoMay(operation.server ? operation : { ...operation, tool: undefined });
}

function restFieldsOf(operation: Operation): string {
  if (operation.tool) return "";
  const inPath = operation.route.split("/").flatMap((part) => (part.startsWith(":") ? part.slice(1) : []));
  const fields = fieldsOf(operation, [...inPath, operation.body ?? ""]);
  return operation.body ? ["The file as the body", fields].filter(Boolean).join("; in the query ") : fields;
}

export function restReference(declared: Declared[]): string {
  const body = tables(declared, ({ feature }) => feature, {
    Route: ({ route }) => `\`${route}\``,
    Caller: restCallerOf,
    Does: purposeOf,
    Fields: restFieldsOf,
  });
  return `# REST reference

The ${declared.length} routes under \`/api\`, by feature. [REST API](api.md) has the conventions and the errors. A route that is
a tool takes [that tool's arguments](tool-reference.md) as its fields. ${GENERATED}

${NOTATION}

${body}
`;
}
