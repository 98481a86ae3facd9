import type { LimitDefinition } from "../../../core/policy/limits/definition.ts";
import {
  createLimit,
  deleteLimit,
  getLimit,
  getLimitUsage,
  listLimits,
  putLimit,
} from "../../../core/policy/limits/operations.ts";
import { DIMENSIONS, WINDOWS } from "../../../schema/policy.ts";
import type { View } from "../handlers.ts";
import { Empty } from "../ui/feedback.tsx";
import { Choice, Field, Select } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { AddLink } from "../ui/links.tsx";
import { Card, Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Output, type Section } from "../visit.ts";
import { Delete, NameCell, Names, RestrictionFields, restrictionRoutes } from "./restriction.tsx";

const PLACE = { label: "Limits", path: "/limits" };

function allowance({ max_calls, max_cost_usd, window }: LimitDefinition): string {
  const most = [
    max_calls && `${max_calls} ${max_calls === 1 ? "call" : "calls"}`,
    max_cost_usd && `$${max_cost_usd}`,
  ];
  return `${most.filter(Boolean).join(" and ")} per ${window}`;
}

const COLUMNS: Column<LimitDefinition>[] = [
  { label: "Limit", cell: (limit) => <NameCell base={PLACE.path} restriction={limit} /> },
  { label: "Allows", cell: allowance },
  { label: "For each", cell: ({ per }) => per.join(" and ") || <span class="muted">Shared by all</span> },
  { label: "Tools", cell: ({ tools }) => <Names names={tools} otherwise="All" /> },
  { label: "Callers", cell: ({ callers }) => <Names names={callers} otherwise="Everyone" /> },
];

const list: View = async (visit) => {
  const { limits } = await ask(visit, listLimits);
  const add = <AddLink href="/limits/_new" label="Add limit" />;
  return (
    <Page
      title="Limits"
      lead="Rate limits and budgets. A call must fit all that cover it."
      actions={limits.length > 0 && add}
    >
      <Table
        rows={limits}
        columns={COLUMNS}
        empty={
          <Empty icon="gauge" title="No limits yet" action={add}>
            Cap how often a key may call, or what an agent may spend in a day.
          </Empty>
        }
      />
    </Page>
  );
};

function Usage({ limit, counters }: { limit: LimitDefinition } & Output<typeof getLimitUsage>) {
  return (
    <Table
      rows={counters}
      columns={[
        { label: "Counter", cell: ({ of }) => of || "Shared by all" },
        {
          label: `Used this ${limit.window}`,
          kind: "number",
          cell: ({ unit, used }) =>
            unit === "usd"
              ? `$${used.toFixed(4)} of $${limit.max_cost_usd ?? 0}`
              : `${used} of ${limit.max_calls ?? 0}`,
        },
      ]}
      empty={<Empty icon="gauge" title={`Nothing used this ${limit.window}`} />}
    />
  );
}

function Amounts({ limit }: { limit?: LimitDefinition }) {
  return (
    <>
      <fieldset>
        <legend>A counter for each</legend>
        <div class="row">
          {DIMENSIONS.map((dimension) => (
            <Choice name="per" value={dimension} label={dimension} checked={limit?.per.includes(dimension)} />
          ))}
        </div>
      </fieldset>
      <Select name="window" label="Window" value={limit?.window ?? "minute"} options={WINDOWS} />
      <Field name="max_calls" label="Most calls" type="number" value={limit?.max_calls} />
      <Field
        name="max_cost_usd"
        label="Most dollars"
        type="number"
        step="any"
        value={limit?.max_cost_usd}
        hint="Counts what agents’ models cost, unless the limit is about servers or tools."
      />
      <Field
        name="call_cost_usd"
        label="Dollars for each call"
        type="number"
        step="any"
        value={limit?.call_cost_usd}
        hint="For tools that cost money."
      />
    </>
  );
}

const form: View = async (visit) => {
  const name = visit.req.param("name");
  const [limit, usage] = name
    ? await Promise.all([ask(visit, getLimit, { name }), ask(visit, getLimitUsage, { name })])
    : [];
  const remove = name && (
    <Delete base={PLACE.path} name={name}>
      What has been used of it is forgotten.
    </Delete>
  );
  return (
    <Page title={name ?? "Add a limit"} parent={PLACE} actions={remove} narrow>
      {limit && usage && <Usage limit={limit} {...usage} />}
      <Card>
        <Form action={`/limits/${limit?.name ?? "_new"}`}>
          <RestrictionFields saved={limit} toolsHint="Empty means all.">
            <Amounts limit={limit} />
          </RestrictionFields>
          <Submit label="Save limit" cancel={PLACE.path} />
        </Form>
      </Card>
    </Page>
  );
};

export const limits: Section = {
  ...PLACE,
  icon: "gauge",
  group: "Policy",
  needs: listLimits,
  routes: restrictionRoutes(
    PLACE.path,
    { list, form },
    { create: createLimit, put: putLimit, remove: deleteLimit },
  ),
};
