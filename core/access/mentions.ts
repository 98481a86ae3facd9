// Rules and limits refer to callers by name. These keep a change of name, or a new key, from shedding them.
import { or, type SQL, sql } from "drizzle-orm";
import { limits, rules } from "../../schema/policy.ts";
import { ranksAtLeast } from "../calls/caller.ts";
import type { Author } from "../calls/commit.ts";
import { Failure, invalidField } from "../failure.ts";
import type { Query } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";
import type { Store } from "../storage/store.ts";

type Kind = "person" | "group" | "key" | "agent";

const RESTRICTIONS = [rules, limits];

const lists = ({ callers }: (typeof RESTRICTIONS)[number], caller: string): SQL =>
  sql`${caller} in (select value from json_each(${callers}))`;

/** A condition is free text. It can mean a caller wherever it speaks of that kind and quotes the name. */
function quotes(kind: Kind, name: string): SQL {
  const has = (text: string): SQL => sql`instr(${rules.when}, ${text}) > 0`;
  return sql`(${has(kind)} and (${has(`"${name}"`)} or ${has(`'${name}'`)}))`;
}

/** Admins are exempt, since they can change the rules and limits themselves. */
function unmentioned({ store, caller }: Author, kind: Kind, name: string, failure: Failure): Guard[] {
  if (ranksAtLeast(caller.role, "admin")) return [];
  const written = `${kind}:${name}`;
  return [
    store.lacks(rules, or(lists(rules, written), quotes(kind, name)), failure),
    store.lacks(limits, lists(limits, written), failure),
  ];
}

/** The guards on giving an agent a name, which could win it an exception, or on taking one away. */
export function mayMoveAgentName(author: Author, name: string, field: string): Guard[] {
  const reason = `A rule or limit refers to the agent name '${name}', so only an admin may give or change it.`;
  return unmentioned(author, "agent", name, invalidField(field, reason, "conflict"));
}

/** The guards on making a key of any kind. */
export function mayMakeKeys(author: Author): Guard[] {
  const { key } = author.caller;
  const reason = "A rule or limit refers to this key, so it cannot make others. Make one in the console.";
  return key ? unmentioned(author, "key", key.id, new Failure("access_denied", reason)) : [];
}

/** The writes that carry a new name into the `callers` of rules and limits. They go in the batch that renames. */
export function carryName(store: Store, kind: Kind, from: string, to: string): Query[] {
  if (from === to) return [];
  const [before, after] = [`${kind}:${from}`, `${kind}:${to}`];
  return RESTRICTIONS.map((table) => {
    const callers = sql`(select json_group_array(iif(value = ${before}, ${after}, value)) from json_each(${table.callers}))`;
    return store.update(table, lists(table, before), { callers });
  });
}

/** Whether joining a group can take something away, as it can wherever there is a rule or a limit. */
export async function groupsCanRestrict(store: Store): Promise<boolean> {
  const found = await Promise.all(RESTRICTIONS.map((table) => store.select(table).limit(1)));
  return found.some((rows) => rows.length > 0);
}
