import { asObject, type JsonObject } from "../../core/json.ts";

/** The types that a JSON Schema admits. */
export function typesOf(schema: unknown): unknown[] {
  const { type, anyOf } = asObject(schema);
  return Array.isArray(anyOf) ? anyOf.flatMap(typesOf) : [type].flat();
}

function readField(name: string, schema: unknown, form: FormData): unknown {
  const types = typesOf(schema);
  if (types.includes("object")) {
    const inside = [...form].filter(([key]) => key.startsWith(`${name}.`));
    const entries = inside.map(([key, value]) => [key.slice(name.length + 1), value]);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  if (!form.has(name)) return undefined;
  // Browsers send every line break as CRLF.
  const texts = form.getAll(name).map((value) => String(value).replaceAll("\r\n", "\n"));
  if (types.includes("array")) return texts.filter(Boolean);
  const text = texts.at(-1);
  if (!text) return types.includes("null") ? null : undefined;
  if (types.includes("boolean")) return text === "true";
  return types.includes("integer") || types.includes("number") ? Number(text) : text;
}

/**
 * Gives a form's texts the types that a schema declares. An empty field clears what can be null and otherwise counts
 * as not given; `a.b` is a member of the object `a`. What the schema does not name is left out.
 */
export function readForm(schema: JsonObject, form: FormData): JsonObject {
  const entries = Object.entries(asObject(schema.properties)).map(([name, property]) => [
    name,
    readField(name, property, form),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
