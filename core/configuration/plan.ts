import { isDeepStrictEqual } from "node:util";
import { parseGrant, SHADOWED } from "../access/grammar.ts";
import { nativeServer } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { invalidField, toFailure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { readServers } from "../registry/servers.ts";
import { REDACTED } from "../secrets.ts";
import type { ConfigurationFile, Problem } from "./file.ts";
import type { Outlook, Section } from "./section.ts";
import { concealed, keyOf, readEntries, SECTIONS } from "./state.ts";

/** One entry to create (nothing before), to remove (nothing after) or to update. */
export interface Step {
  section: Section;
  name: string;
  /** Where the file has it. */
  path: PropertyKey[];
  before?: JsonObject | undefined;
  after?: JsonObject | undefined;
}

export function changedFields(before: JsonObject, after: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(after).filter(([field, value]) => !isDeepStrictEqual(value, before[field])),
  );
}

/** An operation's failure, placed in the file. One that is no fault of the file's is thrown on. */
export function problemsOf({ path }: Step, error: unknown): Problem[] {
  const failure = toFailure(error);
  if (failure.status >= 500) throw failure;
  const fields = Object.entries(failure.fields ?? {});
  if (fields.length === 0) return [{ path, message: failure.message }];
  const steps = (field: string) => field.split(".").map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  return fields.map(([field, message]) => ({ path: [...path, ...steps(field)], message }));
}

/** A field that is still as an export concealed it stands for the stored value. */
function revealed(section: Section, entry: JsonObject, before?: JsonObject): JsonObject {
  if (!before) return entry;
  const stored = Object.entries(before).filter(([field]) => field in entry);
  return { ...Object.fromEntries(stored), ...changedFields(concealed(section, before), entry) };
}

function stepsOf(
  section: Section,
  present: Map<string, JsonObject>,
  listed?: JsonObject[],
  prune?: boolean,
): Step[] {
  const steps = (listed ?? []).map((entry, index): Step => {
    const name = keyOf(section, entry);
    const before = present.get(name);
    return { section, name, path: [section.name, index], before, after: revealed(section, entry, before) };
  });
  const names = new Set(steps.map(({ name }) => name));
  const unlisted = [...present]
    .filter(([name]) => !names.has(name))
    .map(([name, before]): Step => {
      const after = prune && listed ? section.pruned?.(before) : before;
      return { section, name, path: [section.name], before, after };
    });
  return [...steps, ...unlisted];
}

async function outlookOf(context: Context, steps: Step[]): Promise<Outlook> {
  const byName = new Map(steps.map((step) => [`${step.section.name} ${step.name}`, step]));
  // Native servers, a runner's and the instance's can be granted, though no file of this workspace lists them.
  const servers = await readServers(context.platform, context.caller.workspace.id);
  const native = (await context.platform.operations()).map(nativeServer);
  const offered = new Map<string, JsonObject>([
    ...native.map(({ name }) => [`servers ${name}`, { enabled: true, native: true }] as const),
    ...servers.map(({ registration: { name, enabled } }) => [`servers ${name}`, { enabled }] as const),
  ]);
  const now = (section: string, name: string) => {
    const key = `${section} ${name}`;
    const there = offered.get(key);
    return byName.has(key) && !there?.native ? byName.get(key)?.before : there;
  };
  const after = (section: string, name: string) => {
    const key = `${section} ${name}`;
    return byName.has(key) ? byName.get(key)?.after : offered.get(key);
  };
  const shadows = (server: string): boolean => {
    const step = byName.get(`servers ${server}`);
    return step !== undefined && !step.before && offered.has(`servers ${server}`);
  };
  return { context, now, after, shadows, origins: new Map() };
}

/** An entry as it will read once the file's servers are registered. A grant that the file repeats is then a change. */
function onceShadowed({ shadows }: Outlook, { section, before }: Step): JsonObject | undefined {
  const rewrite = (grant: string): string => (shadows(parseGrant(grant).server) ? SHADOWED + grant : grant);
  return before && (section.mapGrants?.(before, rewrite) ?? before);
}

async function prepare(outlook: Outlook, { section, before }: Step, entry: JsonObject): Promise<JsonObject> {
  const changed = section.conceal ? Object.entries(changedFields(before ?? {}, entry)) : [];
  const [field] = changed.find(([, value]) => String(value).includes(REDACTED)) ?? [];
  if (field)
    throw invalidField(field, `An export put ${REDACTED} for a secret here. Use a credential for it.`);
  return section.prepare(outlook, entry, before);
}

/** The steps that make the workspace what the file says. It changes nothing, and throws every problem that it finds. */
export async function plan(context: Context, file: ConfigurationFile, prune: boolean): Promise<Step[]> {
  const bySection = SECTIONS.map(async (section) =>
    stepsOf(section, await readEntries(context, section), file.lists[section.name], prune),
  );
  const steps = (await Promise.all(bySection)).flat();
  const outlook = await outlookOf(context, steps);
  const problems: Problem[] = [];
  const seen = new Set<string>();
  for (const step of steps.filter(({ path }) => path.length > 1)) {
    const { section, name, after = {} } = step;
    try {
      if (seen.has(`${section.name} ${name}`)) throw invalidField(section.key, `"${name}" is listed twice.`);
      seen.add(`${section.name} ${name}`);
      step.before = onceShadowed(outlook, step);
      step.after = await prepare(outlook, step, { ...step.before, ...after });
    } catch (error) {
      problems.push(...problemsOf(step, error));
    }
  }
  if (problems.length > 0) throw file.refuse(problems);
  return steps.filter(({ before, after }) => !isDeepStrictEqual(before, after));
}
