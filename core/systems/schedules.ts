import type { z } from "zod";
import type { Context } from "../calls/context.ts";
import { runOperation } from "../calls/perform.ts";
import {
  createAgentSchedule,
  deleteAgentSchedule,
  listAgentSchedules,
  updateAgentSchedule,
} from "../schedules/operations.ts";
import { scheduleSettings } from "../schedules/settings.ts";
import { differences } from "./differences.ts";
import type { ScheduleSpec } from "./manifest.ts";

type Listing = z.input<typeof listAgentSchedules.output>;

async function schedulesOf(context: Context, agent_name: string): Promise<Listing["schedules"]> {
  return ((await runOperation(context, listAgentSchedules, { agent_name })) as Listing).schedules;
}

/** Matches an agent's schedules to the specs by name, and deletes the `earlier` that have none. Counts the new. */
export async function reschedule(
  context: Context,
  agent_name: string,
  specs: ScheduleSpec[],
  earlier: string[],
): Promise<number> {
  const existing = await schedulesOf(context, agent_name);
  for (const { id, name } of existing) {
    if (earlier.includes(name) && !specs.some((spec) => spec.name === name))
      await runOperation(context, deleteAgentSchedule, { agent_name, schedule_id: id });
  }
  let created = 0;
  for (const spec of specs) {
    const settings = scheduleSettings.parse({ ...spec, cron_expression: spec.cron });
    const current = existing.find(({ name }) => name === spec.name);
    if (!current) {
      await runOperation(context, createAgentSchedule, { agent_name, ...settings });
      created += 1;
      continue;
    }
    const changes = differences(current, settings);
    if (changes)
      await runOperation(context, updateAgentSchedule, { agent_name, schedule_id: current.id, ...changes });
  }
  return created;
}

/** An agent's schedules as a manifest has them. */
export async function scheduleSpecs(context: Context, agentName: string): Promise<object[]> {
  return (await schedulesOf(context, agentName)).map((schedule) => {
    const { name, cron_expression: cron, ...settings } = scheduleSettings.parse(schedule);
    return { name, cron, ...settings };
  });
}
