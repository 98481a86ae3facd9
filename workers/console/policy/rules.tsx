import type { RuleDefinition } from "../../../core/policy/rules/definition.ts";
import {
  createRule,
  deleteRule,
  getRule,
  listRules,
  putRule,
} from "../../../core/policy/rules/operations.ts";
import { Badge, type Tone } from "../ui/feedback.tsx";
import { Field, Select, TextArea } from "../ui/fields.tsx";
import type { Column } from "../ui/table.tsx";
import { Names, restrictionSection } from "./restriction.tsx";

const EFFECTS: Record<RuleDefinition["effect"], { label: string; tone: Tone }> = {
  deny: { label: "Deny", tone: "bad" },
  ask: { label: "Ask an admin", tone: "warn" },
  allow: { label: "Allow", tone: "good" },
};

const COLUMNS: Column<RuleDefinition>[] = [
  {
    label: "Effect",
    cell: ({ effect }) => <Badge tone={EFFECTS[effect].tone}>{EFFECTS[effect].label}</Badge>,
  },
  {
    label: "Calls",
    cell: ({ tools, when }) => (
      <>
        <code>{tools.join(", ")}</code>
        {when && (
          <p class="written muted">
            when <code>{when}</code>
          </p>
        )}
      </>
    ),
  },
  { label: "Callers", cell: ({ callers }) => <Names names={callers} otherwise="Everyone" /> },
  { label: "Priority", kind: "number", cell: ({ priority }) => priority },
];

function Decision({ rule }: { rule?: RuleDefinition }) {
  return (
    <>
      <TextArea
        name="when"
        label="Condition"
        value={rule?.when}
        spellcheck={false}
        placeholder='!args.repo.startsWith("acme/")'
        hint="In CEL, on args, tool and caller. Empty means always. If it cannot be evaluated, the call is denied."
      />
      <Select
        name="effect"
        label="Effect"
        value={rule?.effect}
        options={Object.entries(EFFECTS).map(([effect, { label }]) => [effect, label])}
      />
      <Field
        name="approval_minutes"
        label="Minutes for an approval"
        type="number"
        value={rule?.approval_minutes ?? 60}
        hint="When it asks: how long an admin has to answer, and then the caller to make the call."
      />
      <Field
        name="priority"
        label="Priority"
        type="number"
        value={rule?.priority ?? 100}
        hint="Lower numbers are tried first. Among equals, the stricter effect is."
      />
    </>
  );
}

export const rules = restrictionSection({
  label: "Rules",
  path: "/rules",
  icon: "shield",
  noun: "rule",
  texts: {
    lead: "The first rule that fits a call decides it. A call that none fits goes by its grants alone.",
    invitation: "Deny calls by their arguments, or make a risky tool wait for an admin.",
    toolsHint: "* is every server but patchbay.",
    deletion: "The calls that it decides will go by the other rules.",
  },
  operations: { list: listRules, get: getRule, create: createRule, put: putRule, remove: deleteRule },
  columns: COLUMNS,
  fields: (rule) => <Decision rule={rule} />,
});
