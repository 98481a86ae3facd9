import { z } from "zod";
import { systems } from "../../schema/systems.ts";
import { runs } from "../agents/reach.ts";
import { commit, revokingTogether } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { Failure, toFailure } from "../failure.ts";
import { newId } from "../ids.ts";
import { connectMembers, createMember, equipMember, updateMember } from "./converge.ts";
import type { Manifest } from "./manifest.ts";
import { type Member, membersOf, type System } from "./members.ts";
import { type Plan, planner } from "./plan.ts";

const names = z.array(z.string());

export const reportView = z.object({
  status: z.enum(["deployed", "partial", "failed", "valid", "invalid"]),
  system_name: z.string(),
  agents_created: names,
  agents_to_create: names.describe("In a dry run"),
  agents_kept: names.describe("Members from before, which are brought in line with the manifest"),
  prompt_updated: z.boolean(),
  permissions_configured: z.int(),
  schedules_created: z.int(),
  tags_configured: z.int(),
  system_view_created: z.literal(false),
  warnings: names,
  failed: z.array(
    z.object({
      name: z.string(),
      short_name: z.string(),
      template: z.string(),
      reason: z.string(),
      status_code: z.int(),
    }),
  ),
});

type Report = z.input<typeof reportView>;

export interface Deployment {
  manifest: Manifest;
  warnings: string[];
  dryRun: boolean;
  /** Whether one member's failure stops the others. */
  strict: boolean;
}

export function managesAll({ caller }: Context, members: Member[]): boolean {
  return members.every(({ agent }) => runs(caller, agent));
}

function noteFailure(report: Report, { agents }: Manifest, short_name: string, error: unknown): void {
  const { message: reason, status: status_code } = toFailure(error);
  const [name, template] = [`${report.system_name}-${short_name}`, agents[short_name]?.template ?? ""];
  report.failed.push({ name, short_name, template, reason, status_code });
}

async function saveSystem(
  context: Context,
  { name, description = null, prompt = null }: Manifest,
): Promise<System> {
  const save = context.store
    .insert(systems, { id: newId(), name, description, prompt, createdAt: Date.now() })
    .onConflictDoUpdate({ target: [systems.workspaceId, systems.name], set: { description, prompt } });
  const [[system]] = await commit(context, {
    writes: [save.returning()],
    event: { action: "system.deployed", target: name },
  });
  return system as System;
}

async function saveMembers(
  context: Context,
  { manifest, strict }: Deployment,
  plans: Plan[],
  report: Report,
): Promise<void> {
  const system = await saveSystem(context, manifest);
  for (const plan of plans) {
    const { existing } = plan;
    try {
      const agent = await (existing
        ? updateMember(context, existing.agent, plan)
        : createMember(context, system.id, plan));
      (existing ? report.agents_kept : report.agents_created).push(agent.name);
      report.schedules_created += await equipMember(context, agent, plan);
      report.tags_configured += plan.tags.length;
    } catch (error) {
      noteFailure(report, manifest, plan.shortName, error);
      if (strict) break;
    }
  }
}

async function carryOut(
  context: Context,
  deployment: Deployment,
  plans: Plan[],
  report: Report,
): Promise<void> {
  const { manifest } = deployment;
  await revokingTogether(context, (saving) => saveMembers(saving, deployment, plans, report));
  // Someone else may have deployed a system of this name meanwhile.
  const all = (await membersOf(context.store, manifest.name)).filter(({ agent }) =>
    runs(context.caller, agent),
  );
  const { members = [], leavers = [] } = Object.groupBy(all, ({ shortName }) =>
    Object.hasOwn(manifest.agents, shortName) ? "members" : "leavers",
  );
  report.permissions_configured = await connectMembers(context, manifest, members, leavers);
}

/** Makes the workspace match a manifest. Every member is checked before anything is changed. */
export async function deploy(context: Context, deployment: Deployment): Promise<Report> {
  const { manifest, dryRun, strict } = deployment;
  const members = await membersOf(context.store, manifest.name);
  if (!managesAll(context, members))
    throw new Failure(
      "access_denied",
      `The system '${manifest.name}' has agents that you do not manage. Choose another name`,
    );
  const leavers = members.filter(({ shortName }) => !Object.hasOwn(manifest.agents, shortName));
  const report: Report = {
    status: "failed",
    system_name: manifest.name,
    agents_created: [],
    agents_to_create: [],
    agents_kept: [],
    failed: [],
    permissions_configured: 0,
    schedules_created: 0,
    tags_configured: 0,
    prompt_updated: false,
    system_view_created: false,
    warnings: [
      ...deployment.warnings,
      ...leavers.map(
        ({ agent }) =>
          `'${agent.name}' is not in the manifest, so it leaves the system. It and its schedules go on until you stop or delete it.`,
      ),
    ],
  };

  const plan = planner(context, manifest, members);
  const plans: Plan[] = [];
  for (const [shortName, spec] of Object.entries(manifest.agents)) {
    await plan(shortName, spec).then(
      (made) => plans.push(made),
      (error) => noteFailure(report, manifest, shortName, error),
    );
  }
  report.warnings.push(...new Set(plans.flatMap(({ template }) => template.warnings)));
  if (dryRun) {
    for (const { existing, name } of plans)
      (existing ? report.agents_kept : report.agents_to_create).push(name);
    return { ...report, status: report.failed.length > 0 ? "invalid" : "valid" };
  }
  if (plans.length === 0 || (strict && report.failed.length > 0)) return report;

  await carryOut(context, deployment, plans, report);
  const partly = report.agents_created.length + report.agents_kept.length > 0 ? "partial" : "failed";
  return {
    ...report,
    status: report.failed.length > 0 ? partly : "deployed",
    prompt_updated: (manifest.prompt ?? null) !== (members[0]?.system.prompt ?? null),
  };
}
