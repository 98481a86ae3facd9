import type { RuleDefinition } from "../../../core/policy/rules/definition.ts";
import {
  createRule,
  deleteRule,
  getRule,
  listRules,
  putRule,
} from "../../../core/policy/rules/operations.ts";
import type { View } from "../handlers.ts";
import { Badge, Empty, type Tone } from "../ui/feedback.tsx";
import { Field, Select, TextArea } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { AddLink } from "../ui/links.tsx";
import { Card, Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Section } from "../visit.ts";
import { Delete, NameCell, Names, RestrictionFields, restrictionRoutes } from "./restriction.tsx";

const PLACE = { label: "Rules", path: "/rules" };

const EFFECTS: Record<RuleDefinition["effect"], { label: string; tone: Tone }> = {
  deny: { label: "Deny", tone: "bad" },
  ask: { label: "Ask an admin", tone: "warn" },
  allow: { label: "Allow", tone: "good" },
};

const COLUMNS: Column<RuleDefinition>[] = [
  { label: "Rule", cell: (rule) => <NameCell base={PLACE.path} restriction={rule} /> },
  {
    label: "Effect",
    cell: ({ effect }) => <Badge tone={EFFECTS[effect].tone}>{EFFECTS[effect].label}</Badge>,
  },
  { label: "Tools", cell: ({ tools }) => <code>{tools.join(", ")}</code> },
  { label: "Callers", cell: ({ callers }) => <Names names={callers} otherwise="Everyone" /> },
  { label: "Condition", cell: ({ when }) => <Names names={when ? [when] : []} otherwise="Always" /> },
  { label: "Priority", kind: "number", cell: ({ priority }) => priority },
];

const list: View = async (visit) => {
  const { rules } = await ask(visit, listRules);
  const add = <AddLink href="/rules/_new" label="Add rule" />;
  return (
    <Page
      title="Rules"
      lead="The first rule that fits a call decides it. A call that none fits goes by its grants alone."
      actions={rules.length > 0 && add}
    >
      <Table
        rows={rules}
        columns={COLUMNS}
        empty={
          <Empty icon="shield" title="No rules yet" action={add}>
            Deny calls by their arguments, or make a risky tool wait for an admin.
          </Empty>
        }
      />
    </Page>
  );
};

const form: View = async (visit) => {
  const name = visit.req.param("name");
  const rule = name ? await ask(visit, getRule, { name }) : undefined;
  const remove = name && (
    <Delete base={PLACE.path} name={name}>
      The calls that it decides will go by the other rules.
    </Delete>
  );
  return (
    <Page title={name ?? "Add a rule"} parent={PLACE} actions={remove} narrow>
      <Card>
        <Form action={`/rules/${rule?.name ?? "_new"}`}>
          <RestrictionFields saved={rule} toolsHint="* is every server but patchbay.">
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
          </RestrictionFields>
          <Submit label="Save rule" cancel={PLACE.path} />
        </Form>
      </Card>
    </Page>
  );
};

export const rules: Section = {
  ...PLACE,
  icon: "shield",
  group: "Policy",
  needs: listRules,
  routes: restrictionRoutes(
    PLACE.path,
    { list, form },
    { create: createRule, put: putRule, remove: deleteRule },
  ),
};
