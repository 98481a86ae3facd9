// Reports as the console and the workspace page both show them.
import type { Child } from "hono/jsx";
import { contentOfReport, type Report, type ReportSummary } from "../../../core/reports/read.ts";
import { Drawn } from "../canvas/drawn.tsx";
import { Empty } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { type Column, Facts, Paging, Table } from "../ui/table.tsx";
import { path, type Visit } from "../visit.ts";

const PAGE = 50;

export const pageAt = ({ req }: Pick<Visit, "req">) => ({ limit: PAGE, cursor: req.query("cursor") });

interface ListProps {
  reports: ReportSummary[];
  next_cursor: string | null;
  at: string;
  more?: Column<ReportSummary>[];
  children: Child;
}

export function ReportList({ reports, next_cursor, at, more = [], children }: ListProps) {
  const columns: Column<ReportSummary>[] = [
    {
      label: "Report",
      cell: ({ id, title, report_type }) => (
        <>
          <a class="clamp" href={at + path`/${id}`}>
            {title}
          </a>
          <small>{report_type}</small>
        </>
      ),
    },
    ...more,
    { label: "Published", kind: "number", cell: ({ created_at }) => <When at={created_at} /> },
  ];
  const empty = (
    <Empty icon="list" title="No reports">
      {children}
    </Empty>
  );
  return (
    <>
      <Table rows={reports} next={next_cursor} columns={columns} empty={empty} />
      <Paging path={at} next={next_cursor} />
    </>
  );
}

export function ReportBody({ report, at }: { report: Report; at: string }) {
  const { id, period_start, period_end, payload, display_hint } = report;
  return (
    <section class="card stack">
      <Facts
        facts={{
          Agent: report.agent_name,
          Type: report.report_type,
          Period: (period_start || period_end) && `${period_start ?? "…"} to ${period_end ?? "…"}`,
          For: report.addressed_to,
          Published: <When at={report.created_at} />,
        }}
      />
      <div class="block report">
        <Drawn content={contentOfReport(payload, display_hint)} />
      </div>
      <div class="row">
        <a class="button" href={at + path`/${id}/download`}>
          Download as JSON
        </a>
      </div>
    </section>
  );
}

export function downloadOf(report: Report): Response {
  return Response.json(report, {
    headers: {
      "content-disposition": `attachment; filename="${report.report_type}.json"`,
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    },
  });
}
