// The agents that agents create.
import { isNotNull, sql } from "drizzle-orm";
import type { Grant } from "../../schema/access.ts";
import { agents } from "../../schema/agents.ts";
import { EVERY_MEMBER } from "../access/person.ts";
import { covers } from "../calls/caller.ts";
import { Failure } from "../failure.ts";
import type { Query } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";
import type { Store } from "../storage/store.ts";
import { type Agent, living } from "./agent.ts";

/** Counted over the workspace, since a limit for each creator would let a family grow without end. */
const MAX_CREATED = 500;

export function roomForOffspring(store: Store, creator: object | undefined): Guard[] {
  const full = new Failure(
    "limit_reached",
    `A workspace can have ${MAX_CREATED} agents that agents created. Delete some first.`,
  );
  return creator ? [store.fewerThan(MAX_CREATED, agents, living(isNotNull(agents.parentId)), full)] : [];
}

/** A tool's group is not known here, so one counts as kept only by its name or with its whole server. */
function keeps(now: Grant[], { serverId, group, tools }: Grant): boolean {
  const has = (tool: { name: string; group: string }) =>
    now.some((grant) => grant.serverId === serverId && covers(grant, tool));
  return (!group || has({ name: "", group })) && tools.every((name) => has({ name, group: "write" }));
}

/**
 * What an agent loses, those that descend from it lose too, or it could go on using the tool through them. One whose
 * grants a person has set since has no ceiling, and is left alone.
 */
export function narrowOffspring(
  store: Store,
  { id, workspaceId, grants: before }: Agent,
  now: Grant[] | undefined,
): Query[] {
  if (!now || before.every((grant) => keeps(now, grant))) return [];
  const descendants = sql`${agents.id} in (
    with recursive family(id) as (
      select ${id} union
      select child.id from agents as child join family on child.parent_id = family.id
      where child.workspace_id = ${workspaceId} and child.ceiling != '[]'
    ) select id from family where id != ${id}
  )`;
  const layer = JSON.stringify([EVERY_MEMBER, ...now]);
  return [store.update(agents, descendants, { ceiling: sql`json_insert(ceiling, '$[#]', json(${layer}))` })];
}
