import { stringify } from "yaml";
import { agentPermissions } from "../../schema/agents.ts";
import { agentDescriber } from "../agents/describe.ts";
import { agentSettings } from "../agents/settings.ts";
import type { Context } from "../calls/context.ts";
import { skillsOf } from "../skills/installed.ts";
import { among } from "../storage/database.ts";
import { tagsOf } from "../tags/tags.ts";
import { templateOf } from "../templates/furnish.ts";
import { managesAll } from "./deploy.ts";
import type { Member, System } from "./members.ts";
import { scheduleSpecs } from "./schedules.ts";

const withoutEmpty = (_key: unknown, value: unknown): unknown =>
  value === null || (Array.isArray(value) && value.length === 0) ? undefined : value;

/** The manifest of a system as it stands now. What only a manager may read of an agent is left out for others. */
export async function writeManifest(context: Context, system: System, members: Member[]): Promise<string> {
  const { store } = context;
  const ids = members.map(({ agent }) => agent.id);
  const [describe, edges] = await Promise.all([
    agentDescriber(context),
    store.select(agentPermissions, among(agentPermissions.agentId, ids)),
  ]);

  const specOf = async ({ agent, shortName }: Member) => {
    const view = describe(agent);
    const [origin, skills, tags, schedules] = await Promise.all([
      templateOf(store, agent.id),
      skillsOf(store, agent.id),
      tagsOf(store, agent.id),
      view.managed ? scheduleSpecs(context, agent.name) : [],
    ]);
    const spec = {
      template: origin?.template ?? "local:blank",
      template_credential: view.managed ? origin?.credential : null,
      ...agentSettings.parse(view),
      skills: skills.flatMap(({ own, name }) => (own ? [] : name)),
      tags: tags.filter((tag) => tag !== system.name),
      schedules,
    };
    return [shortName, spec];
  };
  const calleesOf = ({ id }: Member["agent"]): string[] =>
    members
      .filter(({ agent }) => edges.some(({ agentId, targetId }) => agentId === id && targetId === agent.id))
      .map(({ shortName }) => shortName);

  const whole = managesAll(context, members);
  const explicit = Object.fromEntries(members.map(({ shortName, agent }) => [shortName, calleesOf(agent)]));
  const manifest = {
    name: system.name,
    description: system.description,
    prompt: whole ? system.prompt : null,
    agents: Object.fromEntries(await Promise.all(members.map(specOf))),
    permissions: whole ? { explicit } : null,
  };
  return stringify(manifest, withoutEmpty, { lineWidth: 0, aliasDuplicateObjects: false });
}
