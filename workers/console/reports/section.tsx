import { Hono } from "hono";
import { getReport, listReports } from "../../../core/reports/operations.ts";
import type { ReportSummary } from "../../../core/reports/read.ts";
import { show, type View } from "../handlers.ts";
import { Field } from "../ui/fields.tsx";
import { Filters } from "../ui/filters.tsx";
import { Page } from "../ui/page.tsx";
import type { Column } from "../ui/table.tsx";
import { ask, type Console, type Section, type Visit } from "../visit.ts";
import { downloadOf, pageAt, ReportBody, ReportList } from "./parts.tsx";

const REPORTS = { label: "Reports", path: "/reports" };

const COLUMNS: Column<ReportSummary>[] = [
  { label: "Agent", cell: ({ agent_name }) => agent_name },
  { label: "For", cell: ({ addressed_to }) => addressed_to ?? <span class="muted">Operators</span> },
];

const list: View = async (visit) => {
  const { search, agent } = visit.req.query();
  const page = await ask(visit, listReports, { ...pageAt(visit), search, agent_name: agent, hours: 0 });
  return (
    <Page title="Reports" lead="What agents have published in the last 90 days.">
      <Filters>
        <Field name="search" label="Title or type" maxlength={200} />
        <Field name="agent" label="Agent" />
      </Filters>
      <ReportList {...page} at={REPORTS.path} more={COLUMNS}>
        An agent publishes one with its report tool.
      </ReportList>
    </Page>
  );
};

const visitedReport = (visit: Visit) => ask(visit, getReport, visit.req.param());

const one: View = async (visit) => {
  const report = await visitedReport(visit);
  return (
    <Page title={report.title} parent={REPORTS}>
      <ReportBody report={report} at={REPORTS.path} />
    </Page>
  );
};

export const reports: Section = {
  ...REPORTS,
  icon: "chart",
  routes: new Hono<Console>()
    .get("/", show(list))
    .get("/:report_id", show(one))
    .get("/:report_id/download", async (visit) => downloadOf(await visitedReport(visit))),
};
