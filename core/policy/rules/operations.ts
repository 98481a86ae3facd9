import { z } from "zod";
import { rules } from "../../../schema/policy.ts";
import { done } from "../../calls/fields.ts";
import { operation } from "../../calls/operation.ts";
import { handlersFor } from "../handlers.ts";
import { byPrecedence } from "./decide.ts";
import { describeRule, ruleDefinition, upsertRule } from "./definition.ts";

const byName = z.object({ name: z.string() });
const ruleView = ruleDefinition.required();
const { create, put, find, remove } = handlersFor({
  noun: "rule",
  table: rules,
  describe: describeRule,
  upsert: upsertRule,
});

export const listRules = operation({
  name: "list_rules",
  description: "List the rules on calls, in the order in which they are tried.",
  access: "admin",
  group: "read",
  route: "GET /api/rules",
  input: z.object({}),
  output: z.object({ rules: z.array(ruleView) }),
  handler: async ({ store }) => ({ rules: (await store.select(rules)).sort(byPrecedence).map(describeRule) }),
});

export const getRule = operation({
  name: "get_rule",
  description: "Get a rule.",
  access: "admin",
  group: "read",
  route: "GET /api/rules/:name",
  input: byName,
  output: ruleView,
  target: find,
  handler: async (_context, _input, rule) => describeRule(rule),
});

export const createRule = operation({
  name: "create_rule",
  description: "Allow or deny calls, or make them wait for approval, by caller, tool and arguments.",
  access: "admin",
  group: "write",
  route: "POST /api/rules",
  creates: true,
  input: ruleDefinition,
  output: ruleView,
  handler: create,
});

export const putRule = operation({
  name: "put_rule",
  description: "Replace a rule whole, or make it. It is in force everywhere when this returns.",
  access: "admin",
  group: "write",
  route: "PUT /api/rules/:name",
  input: ruleDefinition,
  output: ruleView,
  handler: put,
});

export const deleteRule = operation({
  name: "delete_rule",
  description: "Delete a rule.",
  access: "admin",
  group: "write",
  route: "DELETE /api/rules/:name",
  input: byName,
  output: done,
  target: find,
  handler: remove,
});

export const ruleOperations = [listRules, getRule, createRule, putRule, deleteRule];
