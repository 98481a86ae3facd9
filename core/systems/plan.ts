import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import { grantWriter, resolveGrants } from "../access/grants.ts";
import { named } from "../agents/agent.ts";
import { adoptRuntime, runtimeOf } from "../agents/runtime-settings.ts";
import { agentName, agentSettings } from "../agents/settings.ts";
import type { Context } from "../calls/context.ts";
import { parseInput } from "../calls/perform.ts";
import { Failure } from "../failure.ts";
import { skillsOf } from "../skills/installed.ts";
import { lookUp, notInLibrary } from "../skills/library.ts";
import { loadTemplate, type Template } from "../templates/template.ts";
import type { Manifest, MemberSpec } from "./manifest.ts";
import type { Member } from "./members.ts";

/** All that one member is to be, checked as far as it can be without changing anything. */
export interface Plan {
  shortName: string;
  name: string;
  spec: MemberSpec;
  template: Template;
  settings: z.output<typeof agentSettings>;
  tags: string[];
  existing: Member | undefined;
}

async function checkSkills({ store }: Context, names: string[], existing: Member | undefined): Promise<void> {
  const [library, installed] = await Promise.all([
    lookUp(store, names),
    existing ? skillsOf(store, existing.agent.id) : [],
  ]);
  const missing = names.find((name) => !library.has(name) && !installed.some((skill) => skill.name === name));
  if (missing) throw notInLibrary(missing);
}

async function settingsOf(
  context: Context,
  spec: MemberSpec,
  template: Template,
  existing: Member | undefined,
): Promise<Plan["settings"]> {
  const settings = {
    description: template.card.description,
    instructions: template.instructions,
    ...agentSettings.parse(spec),
  };
  adoptRuntime(context, settings.runtime);
  if (!settings.grants) return settings;
  // Written as the agent's own will be, so that the two can be compared.
  const write = await grantWriter(context);
  return {
    ...settings,
    grants: write(await resolveGrants(context, settings.grants, { before: existing?.agent.grants })),
  };
}

/** Returns the function that plans each member. A template that several share is read once. */
export function planner(
  context: Context,
  manifest: Manifest,
  members: Member[],
): (shortName: string, spec: MemberSpec) => Promise<Plan> {
  const { store } = context;
  const templates = new Map<string, Promise<Template>>();
  return async (shortName, spec) => {
    const existing = members.find((member) => member.shortName === shortName);
    const { name } =
      existing?.agent ?? parseInput(z.object({ name: agentName }), { name: `${manifest.name}-${shortName}` });
    if (!existing && (await store.select(agents, named(name)).get()))
      throw new Failure(
        "conflict",
        `An agent '${name}' exists and is not of this system. Rename one of the two.`,
      );

    const key = `${spec.template} ${spec.template_credential}`;
    const loading = templates.get(key) ?? loadTemplate(context, spec.template, spec.template_credential);
    templates.set(key, loading);
    const template = await loading;
    const settings = await settingsOf(context, spec, template, existing);
    if (!existing) await runtimeOf(store, { name, runtime: settings.runtime ?? null });
    await checkSkills(context, spec.skills, existing);
    const tags = [...new Set([manifest.name, ...manifest.default_tags, ...spec.tags])];
    return { shortName, name, spec, template, settings, tags, existing };
  };
}
