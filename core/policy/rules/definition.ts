import { z } from "zod";
import { EFFECTS, rules } from "../../../schema/policy.ts";
import { newId } from "../../ids.ts";
import type { Query } from "../../storage/database.ts";
import type { Store } from "../../storage/store.ts";
import type { Rule } from "../in-force.ts";
import { restrictionFields, toolList } from "../scope-fields.ts";
import { problemWith } from "./condition.ts";

const WEEK_IN_MINUTES = 7 * 24 * 60;

const expression = z
  .string()
  .trim()
  .min(1)
  .max(4000)
  .superRefine((text, issues) => {
    const problem = problemWith(text);
    if (problem) issues.addIssue(problem);
  });

/** A rule as people write it, and as they read it back. */
export const ruleDefinition = z.object({
  ...restrictionFields,
  effect: z.enum(EFFECTS),
  tools: toolList.min(1, 'Name at least one server or tool, or "*"'),
  when: expression
    .nullable()
    .default(null)
    .describe('A condition in CEL on args, tool and caller, such as !args.repo.startsWith("acme/")'),
  priority: z.int().min(0).max(1_000_000).default(100).describe("Lower numbers are tried first"),
  approval_minutes: z
    .int()
    .min(1)
    .max(WEEK_IN_MINUTES)
    .default(60)
    .describe("With ask: how long an admin has to answer, and then the caller to make the call"),
});

export type RuleDefinition = z.output<typeof ruleDefinition>;

export function describeRule(rule: Rule): RuleDefinition {
  const { name, description, enabled, effect, tools, callers, when, priority } = rule;
  const approval_minutes = rule.approvalMinutes;
  return { name, description, enabled, effect, tools, callers, when, priority, approval_minutes };
}

export function upsertRule(store: Store, definition: RuleDefinition): Query {
  const { approval_minutes: approvalMinutes, ...fields } = definition;
  const set = { ...fields, approvalMinutes };
  const write = store.insert(rules, { id: newId(), ...set });
  return write.onConflictDoUpdate({ target: [rules.workspaceId, rules.name], set });
}
