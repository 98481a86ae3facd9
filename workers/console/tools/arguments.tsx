import { invalidField } from "../../../core/failure.ts";
import { asList, asObject, type JsonObject, parseJson } from "../../../core/json.ts";
import { typesOf } from "../form-input.ts";
import { Field, Select, TextArea } from "../ui/fields.tsx";

/** How an argument is entered. All but text is posted as JSON, which keeps a number's digits. */
function kindOf(schema: JsonObject): "choice" | "text" | "number" | "json" {
  const [type, ...others] = typesOf(schema).filter((type) => type !== "null");
  if (Array.isArray(schema.enum) || (type === "boolean" && others.length === 0)) return "choice";
  if (others.length > 0) return "json";
  return type === "string" ? "text" : type === "number" || type === "integer" ? "number" : "json";
}

function argumentsOf(inputSchema: unknown) {
  const { properties, required } = asObject(inputSchema);
  return Object.entries(asObject(properties)).map(([name, property], index) => {
    const schema = asObject(property);
    // The server's names stay out of the form's, where one such as "action" would shadow a property of the form.
    return {
      name,
      schema,
      field: `argument_${index}`,
      kind: kindOf(schema),
      required: asList(required).includes(name),
    };
  });
}

const OTHERS = "others";

export function ArgumentFields({ inputSchema }: { inputSchema: unknown }) {
  const declared = argumentsOf(inputSchema);
  const fields = declared.map(({ name, schema, field, kind, required }) => {
    const hint = [
      kind === "json" && "JSON.",
      typeof schema.description === "string" && schema.description,
      "default" in schema && `Default: ${JSON.stringify(schema.default)}`,
    ];
    const labelled = {
      name: field,
      label: required ? `${name} (required)` : name,
      hint: hint.filter(Boolean).join(" "),
    };
    if (kind === "number") return <Field {...labelled} required={required} inputmode="decimal" />;
    if (kind === "text") return <TextArea {...labelled} required={required} rows={1} class="growing" />;
    if (kind === "json") return <TextArea {...labelled} required={required} class="mono" />;
    const options = asList(schema.enum ?? [true, false]).map(
      (value) => [JSON.stringify(value), typeof value === "string" ? value : JSON.stringify(value)] as const,
    );
    return <Select {...labelled} options={[["", "Not given"], ...options]} />;
  });
  if (declared.length > 0) return <>{fields}</>;
  return (
    <TextArea name={OTHERS} label="Arguments" class="mono" hint="A JSON object. The tool declares none." />
  );
}

function jsonIn(field: string, text: string, isNumber = false): unknown {
  try {
    return isNumber ? JSON.rawJSON(text.trim()) : parseJson(text);
  } catch {
    throw invalidField(field, isNumber ? "Must be a number" : "Must be valid JSON");
  }
}

/** Checks the syntax only: what the values may be is the server's to say. */
export function readArguments(inputSchema: unknown, form: FormData): unknown {
  const others = String(form.get(OTHERS) ?? "").trim();
  if (others) return jsonIn(OTHERS, others);
  const entries = argumentsOf(inputSchema).flatMap(({ name, field, kind }) => {
    const text = String(form.get(field) ?? "").replaceAll("\r\n", "\n");
    if (!text) return [];

    return [[name, kind === "text" ? text : jsonIn(field, text, kind === "number")]];
  });
  return Object.fromEntries(entries);
}
