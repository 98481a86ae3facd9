import { isDeepStrictEqual } from "node:util";
import { limits, rules } from "../../../schema/policy.ts";
import { formatGrant } from "../../access/grammar.ts";
import { runOperation } from "../../calls/perform.ts";
import { checkAmounts, describeLimit, limitDefinition } from "../../policy/limits/definition.ts";
import { deleteLimit, putLimit } from "../../policy/limits/operations.ts";
import { describeRule, ruleDefinition } from "../../policy/rules/definition.ts";
import { deleteRule, putRule } from "../../policy/rules/operations.ts";
import { namedTools, type Scope, splitCaller } from "../../policy/scope.ts";
import { callersExist, checkTools } from "../../policy/scope-fields.ts";
import { checkGuards, isSettled, mustExist } from "../references.ts";
import { type Outlook, section } from "../section.ts";

const SECTION_OF: Record<string, string> = { person: "people", group: "groups", agent: "agents" };

/** A restriction outlives what it names, so one that stays as it is is not checked. */
async function prepareScope<Entry extends Scope>(
  outlook: Outlook,
  entry: Entry,
  before?: Entry,
): Promise<Entry> {
  if (isDeepStrictEqual(entry, before)) return entry;
  const { context } = outlook;
  const named = namedTools(entry);
  for (const { server } of named) mustExist(outlook, "servers", server, "tools");
  const tools = named.filter(({ server }) => isSettled(outlook, server)).map(formatGrant);
  await checkTools(context, { ...entry, tools });

  for (const [index, caller] of entry.callers.entries()) {
    const [kind, name] = splitCaller(caller);
    const list = SECTION_OF[kind] ?? "";
    if (outlook.now(list, name) ?? outlook.after(list, name))
      mustExist(outlook, list, name, `callers.${index}`);
    else await checkGuards(outlook, callersExist(context.store, { tools, callers: [caller] }));
  }
  return entry;
}

export const ruleSection = section({
  name: "rules",
  noun: "rule",
  key: "name",
  restricts: true,
  entry: ruleDefinition,
  read: async ({ store }) => (await store.select(rules)).map(describeRule),
  prepare: prepareScope,
  create: (context, rule) => runOperation(context, putRule, rule),
  update: (context, rule) => runOperation(context, putRule, rule),
  remove: (context, name) => runOperation(context, deleteRule, { name }),
});

export const limitSection = section({
  name: "limits",
  noun: "limit",
  key: "name",
  restricts: true,
  entry: limitDefinition,
  read: async ({ store }) => (await store.select(limits)).map(describeLimit),
  prepare(outlook, limit, before) {
    checkAmounts(limit);
    return prepareScope(outlook, limit, before);
  },
  create: (context, limit) => runOperation(context, putLimit, limit),
  update: (context, limit) => runOperation(context, putLimit, limit),
  remove: (context, name) => runOperation(context, deleteLimit, { name }),
});
