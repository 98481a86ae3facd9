import { Hono } from "hono";
import { listCalls } from "../../../core/audit/call-operations.ts";
import { getCallSeries } from "../../../core/audit/statistics-operations.ts";
import { reasonToRefuse } from "../../../core/calls/perform.ts";
import { FEED } from "../audit/call.tsx";
import { CallTable } from "../audit/calls.tsx";
import { WINDOWS } from "../audit/statistics.tsx";
import { show, type View } from "../handlers.ts";
import { Empty } from "../ui/feedback.tsx";
import { count, duration, percent } from "../ui/figures.tsx";
import { Switch } from "../ui/links.tsx";
import { Page } from "../ui/page.tsx";
import { ask, type Console, type Output, type Section } from "../visit.ts";
import { Chart } from "./chart.tsx";
import { Checklist } from "./checklist.tsx";

type Series = Output<typeof getCallSeries>;

const hours = new Intl.DateTimeFormat("en-GB", {
  timeZone: "UTC",
  weekday: "short",
  hour: "2-digit",
  minute: "2-digit",
});
const days = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", day: "numeric", month: "short" });

function Charts({ series: { window, totals, points } }: { series: Series }) {
  const pointsOf = (measure: "calls" | "errors" | "avg_duration_ms") =>
    points.map((point) => ({
      label: (window === "24h" ? hours : days).format(Date.parse(point.at)),
      value: point[measure],
    }));
  const succeeded = totals.calls > 0 ? `${percent(totals.success_rate)} succeeded` : "";
  const longest = totals.calls > 0 ? `average; longest ${duration(totals.max_duration_ms)}` : "";
  return (
    <div class="columns">
      <Chart
        title="Calls"
        tone="accent"
        figure={count(totals.calls)}
        note={succeeded}
        points={pointsOf("calls")}
        format={count}
      />
      <Chart
        title="Errors"
        tone="bad"
        figure={count(totals.errors)}
        note={totals.denied > 0 ? `and ${count(totals.denied)} denied` : ""}
        points={pointsOf("errors")}
        format={count}
      />
      <Chart
        title="Latency"
        tone="info"
        figure={duration(totals.avg_duration_ms)}
        note={longest}
        points={pointsOf("avg_duration_ms")}
        format={duration}
      />
    </div>
  );
}

const overviewPage: View = async (visit) => {
  const { caller } = visit.var.context;
  if (reasonToRefuse(caller, getCallSeries)) return visit.redirect("/connect");
  const workspace = caller.workspace.name;
  const [series, { calls }] = await Promise.all([
    ask(visit, getCallSeries, { workspace, window: visit.req.query("window") }),
    ask(visit, listCalls, { workspace, limit: 6 }),
  ]);
  return (
    <Page
      title="Overview"
      lead="How your tools are being used. Times are in UTC."
      actions={<Switch name="window" options={WINDOWS} chosen={series.window} />}
    >
      <Checklist called={calls.length > 0} />
      <Charts series={series} />
      <div class="row spread">
        <h2>Latest calls</h2>
        <a href={FEED}>All calls</a>
      </div>
      <CallTable
        calls={calls}
        empty={
          <Empty icon="activity" title="No calls yet">
            The first one appears here as soon as it is made.
          </Empty>
        }
      />
    </Page>
  );
};

export const overview: Section = {
  label: "Overview",
  path: "/",
  icon: "grid",
  needs: getCallSeries,
  routes: new Hono<Console>().get("/", show(overviewPage)),
};
