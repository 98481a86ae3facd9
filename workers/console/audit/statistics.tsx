import { Hono } from "hono";
import { getServerStats } from "../../../core/audit/statistics-operations.ts";
import { show, type View } from "../handlers.ts";
import { Badge, Empty } from "../ui/feedback.tsx";
import { count, countOf, duration, percent } from "../ui/figures.tsx";
import { Switch } from "../ui/links.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Facts, Table } from "../ui/table.tsx";
import { ask, type Console, type Output, type Query, type Section, withQuery } from "../visit.ts";
import { FEED } from "./call.tsx";

type ServerFigures = Output<typeof getServerStats>["servers"][number];
type Figures = Omit<ServerFigures["tools"][number], "tool_name">;

export const WINDOWS = [
  ["24h", "24 hours"],
  ["7d", "7 days"],
  ["30d", "30 days"],
] as const;

const MEASURES: Record<string, (figures: Figures) => string> = {
  Calls: ({ calls }) => count(calls),
  Errors: ({ errors }) => count(errors),
  Denied: ({ denied }) => count(denied),
  "Success rate": ({ success_rate }) => percent(success_rate),
  Average: ({ avg_duration_ms }) => duration(avg_duration_ms),
  Longest: ({ max_duration_ms }) => duration(max_duration_ms),
};

function ServerRow({
  server,
  filter,
  elsewhere,
}: {
  server: ServerFigures;
  filter: Query;
  elsewhere: boolean;
}) {
  const measures = Object.entries(MEASURES);
  const columns: Column<ServerFigures["tools"][number]>[] = [
    {
      label: "Tool",
      cell: ({ tool_name: tool }) => <a href={withQuery(FEED, { ...filter, tool })}>{tool || "Resources"}</a>,
    },
    ...measures.map(([label, cell]) => ({ label, cell, kind: "number" as const })),
  ];
  return (
    <section class="card stack rollup">
      <div class="row">
        <h2>
          <a href={withQuery(FEED, filter)}>{server.server_name}</a>
        </h2>
        {elsewhere && <Badge>{server.workspace}</Badge>}
      </div>
      <Facts facts={Object.fromEntries(measures.map(([label, measure]) => [label, measure(server)]))} />
      <details>
        <summary>{countOf(server.tools.length, "tool")}</summary>
        <Table rows={server.tools} columns={columns} empty={null} />
      </details>
    </section>
  );
}

const statisticsPage: View = async (visit) => {
  const { window: asked, workspace } = visit.req.query();
  const { window, since, servers } = await ask(visit, getServerStats, { window: asked, workspace });
  return (
    <Page
      title="Statistics"
      lead="Each server’s calls, busiest first. A name leads to the calls behind its figures."
      actions={<Switch name="window" options={WINDOWS} chosen={window} />}
    >
      {servers.map((server) => (
        <ServerRow
          server={server}
          filter={{ match: "exact", server: server.server_name, workspace: server.workspace, from: since }}
          elsewhere={server.workspace !== visit.var.context.caller.workspace.name}
        />
      ))}
      {servers.length === 0 && (
        <div class="table">
          <Empty icon="chart" title="No calls in this window">
            Each server’s calls, success rate and duration appear here as it is used.
          </Empty>
        </div>
      )}
    </Page>
  );
};

export const statistics: Section = {
  label: "Statistics",
  path: "/admin/mcp/servers/stats",
  icon: "chart",
  group: "Audit",
  needs: getServerStats,
  routes: new Hono<Console>().get("/", show(statisticsPage)),
};
