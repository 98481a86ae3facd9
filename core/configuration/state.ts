import type { Context } from "../calls/context.ts";
import type { JsonObject } from "../json.ts";
import type { Section } from "./section.ts";
import { groupSection, peopleSection } from "./sections/access.ts";
import { agentSection } from "./sections/agents.ts";
import { credentialSection } from "./sections/credentials.ts";
import { nativeServerSection } from "./sections/native-servers.ts";
import { limitSection, ruleSection } from "./sections/restrictions.ts";
import { serverSection } from "./sections/servers.ts";

/** Each can name those before it, so this is also the order in which they are applied. */
export const SECTIONS: Section[] = [
  credentialSection,
  serverSection,
  nativeServerSection,
  peopleSection,
  groupSection,
  agentSection,
  ruleSection,
  limitSection,
];

export const keyOf = ({ key }: Section, entry: JsonObject): string => String(entry[key]);

export const concealed = (section: Section, entry: JsonObject): JsonObject =>
  section.conceal?.(entry) ?? entry;

/** What the workspace has of a section, by name and as a file would say it in full. */
export async function readEntries(context: Context, section: Section): Promise<Map<string, JsonObject>> {
  const fields = Object.keys(section.entry.shape);
  const entries = (await section.read(context)).map((view): [string, JsonObject] => [
    keyOf(section, view),
    // Through JSON, so that a member that is undefined equals one that is absent.
    JSON.parse(JSON.stringify(Object.fromEntries(fields.map((field) => [field, view[field]])))),
  ]);
  return new Map(entries.sort(([one], [other]) => (one < other ? -1 : 1)));
}
