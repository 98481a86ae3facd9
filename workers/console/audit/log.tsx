import { Hono } from "hono";
import { listAudit } from "../../../core/audit/log-operation.ts";
import { exportAudit } from "../../../core/exports/operations.ts";
import { show, type View } from "../handlers.ts";
import { Select } from "../ui/fields.tsx";
import { Moment } from "../ui/figures.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Paging, Table } from "../ui/table.tsx";
import { type Console, type Output, path, type Section } from "../visit.ts";
import { FEED } from "./call.tsx";
import { Actor } from "./calls.tsx";
import { ExportLinks, exporting } from "./export.tsx";
import { LogFilters, NothingFound, OutcomeBadge, search } from "./search.tsx";

type Entry = Output<typeof listAudit>["entries"][number];

const LOG = "/admin/audit";

function target({ id, source, target, details }: Entry) {
  if (source === "mcp_tool_calls")
    return (
      <a class="clamp" href={FEED + path`/${id}`}>
        {target || "(no name)"}
      </a>
    );
  const given = Object.entries(details).filter(([, value]) => value !== null && value !== undefined);
  const facts = given.map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return (
    <>
      {target}
      <small>{facts.join(" · ")}</small>
    </>
  );
}

const COLUMNS: Column<Entry>[] = [
  { label: "Action", cell: ({ action }) => <code>{action}</code> },
  { label: "Target", cell: target },
  {
    label: "By",
    cell: (entry) => <Actor name={entry.user_name} by={[entry.key_name]} workspace={entry.workspace} />,
  },
  { label: "Outcome", cell: ({ outcome }) => <OutcomeBadge outcome={outcome} /> },
  { label: "Time (UTC)", kind: "number", cell: ({ at }) => <Moment at={at} /> },
];

const logPage: View = async (visit) => {
  const { found, failure } = await search(visit, listAudit);
  const { entries = [], next_cursor = null } = found ?? {};
  return (
    <Page
      title="Audit log"
      lead="Calls and administrative changes, in one order."
      actions={!failure && <ExportLinks from={LOG} />}
    >
      <LogFilters failure={failure}>
        <Select
          name="source"
          label="Source"
          options={[
            ["", "All"],
            ["mcp_tool_calls", "Calls"],
            ["admin_events", "Changes"],
          ]}
        />
      </LogFilters>
      <Table
        rows={entries}
        columns={COLUMNS}
        empty={
          <NothingFound failure={failure} more={next_cursor !== null}>
            Every call and every change will be here, with who made it.
          </NothingFound>
        }
      />
      <Paging path={LOG} next={next_cursor} />
    </Page>
  );
};

export const log: Section = {
  label: "Audit log",
  path: LOG,
  icon: "list",
  group: "Audit",
  needs: listAudit,
  routes: new Hono<Console>().get("/", show(logPage)).get("/export", exporting(exportAudit)),
};
