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
import { Empty } from "../ui/feedback.tsx";
import { Choice, Field, Select } from "../ui/fields.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Output } from "../visit.ts";
import { Names, restrictionSection } from "./restriction.tsx";

function allowance({ max_calls, max_cost_usd, window }: LimitDefinition): string {
  const most = [
    max_calls && `${max_calls} ${max_calls === 1 ? "call" : "calls"}`,
    max_cost_usd && `$${max_cost_usd}`,
  ];
  return `${most.filter(Boolean).join(" and ")} per ${window}`;
}

const COLUMNS: Column<LimitDefinition>[] = [
  { label: "Allows", cell: allowance },
  { label: "For each", cell: ({ per }) => per.join(" and ") || <span class="muted">Shared by all</span> },
  { label: "Tools", cell: ({ tools }) => <Names names={tools} otherwise="All" /> },
  { label: "Callers", cell: ({ callers }) => <Names names={callers} otherwise="Everyone" /> },
];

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

export const limits = restrictionSection({
  label: "Limits",
  path: "/limits",
  icon: "gauge",
  noun: "limit",
  texts: {
    lead: "Rate limits and budgets. A call must fit all that cover it.",
    invitation: "Cap how often a key may call, or what an agent may spend in a day.",
    toolsHint: "Empty means all.",
    deletion: "What has been used of it is forgotten.",
  },
  operations: { list: listLimits, get: getLimit, create: createLimit, put: putLimit, remove: deleteLimit },
  columns: COLUMNS,
  fields: (limit) => <Amounts limit={limit} />,
  aboveForm: async (visit, limit) => (
    <Usage limit={limit} {...(await ask(visit, getLimitUsage, { name: limit.name }))} />
  ),
});
