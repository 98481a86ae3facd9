import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import type { Context } from "../calls/context.ts";
import { publicUrl } from "../instance/address.ts";
import type { JsonObject } from "../json.ts";
import { SCHEMA_PATH, VERSION } from "./file.ts";
import type { Section } from "./section.ts";
import { concealed, readEntries, SECTIONS } from "./state.ts";

function withoutDefaults({ entry: { shape } }: Section, entry: JsonObject): JsonObject {
  const isDefault = (field: string, value: unknown): boolean =>
    isDeepStrictEqual(value, shape[field].safeParse(undefined).data);
  return Object.fromEntries(Object.entries(entry).filter(([field, value]) => !isDefault(field, value)));
}

/** The workspace as a file. The same workspace always gives the same text. */
export async function exportFile(context: Context): Promise<string> {
  const lists = SECTIONS.map(async (section) => {
    const entries = [...(await readEntries(context, section)).values()];
    return [section.name, entries.map((entry) => withoutDefaults(section, concealed(section, entry)))];
  });
  const file = { version: VERSION, ...Object.fromEntries(await Promise.all(lists)) };
  const schema = new URL(SCHEMA_PATH, await publicUrl(context.platform, context.origin));
  return `# yaml-language-server: $schema=${schema}\n${stringify(file, { lineWidth: 0 })}`;
}
