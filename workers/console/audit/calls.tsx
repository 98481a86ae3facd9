import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { type CallView, listCalls } from "../../../core/audit/call-operations.ts";
import { exportCalls } from "../../../core/exports/operations.ts";
import { show, type View } from "../handlers.ts";
import { Field, Select } from "../ui/fields.tsx";
import { duration, Moment } from "../ui/figures.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Paging, Table } from "../ui/table.tsx";
import { type Console, path, type Section, useVisit } from "../visit.ts";
import { callDetail, FEED } from "./call.tsx";
import { ExportLinks, exporting } from "./export.tsx";
import { LogFilters, NothingFound, OutcomeBadge, search } from "./search.tsx";

/** Who did it and with what, and where if that was another workspace. */
export function Actor({ name, by, workspace }: { name: string; by: (string | null)[]; workspace: string }) {
  const elsewhere = workspace !== useVisit().var.context.caller.workspace.name && `in ${workspace}`;
  return (
    <>
      {name}
      <small class="clamp">{[...by, elsewhere].filter(Boolean).join(" · ")}</small>
    </>
  );
}

const COLUMNS: Column<CallView>[] = [
  {
    label: "Tool",
    cell: ({ id, tool_name, server_name }) => (
      <>
        <a class="clamp" href={FEED + path`/${id}`}>
          {tool_name || "(no name)"}
        </a>
        <small>{server_name}</small>
      </>
    ),
  },
  {
    label: "Caller",
    cell: (call) => (
      <Actor
        name={call.agent_name ? `Agent ${call.agent_name}` : call.user_name}
        by={[call.key_name, call.client]}
        workspace={call.workspace}
      />
    ),
  },
  { label: "Outcome", cell: ({ outcome }) => <OutcomeBadge outcome={outcome} /> },
  { label: "Duration", kind: "number", cell: ({ duration_ms }) => duration(duration_ms) },
  { label: "Time (UTC)", kind: "number", cell: ({ called_at }) => <Moment at={called_at} /> },
];

export function CallTable({ calls, empty }: { calls: CallView[]; empty: Child }) {
  return <Table rows={calls} columns={COLUMNS} empty={empty} />;
}

const MATCHES = [
  ["exact", "Whole names"],
  ["part", "Parts of names"],
] as const;

const feed: View = async (visit) => {
  const { found, failure } = await search(visit, listCalls);
  const { calls = [], next_cursor = null } = found ?? {};
  const { match, user_id, key_id, agent, execution_id } = visit.req.query();
  return (
    <Page
      title="Calls"
      lead="Every call through Patchbay, newest first, with those that it refused."
      actions={!failure && <ExportLinks from={FEED} />}
    >
      <LogFilters failure={failure}>
        <Field name="server" label="Server" type="search" />
        <Field name="tool" label="Tool" type="search" />
        {match && <Select name="match" label="Match" options={MATCHES} />}
        {user_id && <Field name="user_id" label="Person’s id" />}
        {key_id && <Field name="key_id" label="Key’s id" />}
        {agent && <Field name="agent" label="Agent" />}
        {execution_id && <Field name="execution_id" label="Execution" />}
      </LogFilters>
      <CallTable
        calls={calls}
        empty={
          <NothingFound failure={failure} more={next_cursor !== null}>
            <a href="/connect">Connect a client</a> or <a href="/tools">try a tool</a>, and the call appears
            here.
          </NothingFound>
        }
      />
      <Paging path={FEED} next={next_cursor} />
    </Page>
  );
};

export const calls: Section = {
  label: "Calls",
  path: FEED,
  icon: "activity",
  group: "Audit",
  needs: listCalls,
  routes: new Hono<Console>()
    .get("/", show(feed))
    .get("/export", exporting(exportCalls))
    .get("/:id", show(callDetail)),
};
