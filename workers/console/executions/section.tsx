import { Hono } from "hono";
import type { PropsWithChildren } from "hono/jsx";
import { listExecutions } from "../../../core/executions/operations.ts";
import { listFanOuts } from "../../../core/fan-out/operations.ts";
import { listLoops } from "../../../core/loops/operations.ts";
import { show, type View } from "../handlers.ts";
import { Empty } from "../ui/feedback.tsx";
import { Page } from "../ui/page.tsx";
import { Paging, Table } from "../ui/table.tsx";
import { ask, type Console, type Section, useVisit } from "../visit.ts";
import { loop } from "./loop.tsx";
import {
  ACCEPTED,
  EXECUTION_COLUMNS,
  EXECUTIONS,
  fanOutPath,
  inWords,
  Live,
  loopPath,
  money,
  Progress,
  Status,
  Title,
} from "./parts.tsx";

const LISTS = [
  ["All", EXECUTIONS.path],
  ["Fan-outs", `${EXECUTIONS.path}/fan-outs`],
  ["Loops", `${EXECUTIONS.path}/loops`],
];

function ListPage({ next, children }: PropsWithChildren<{ next: string | null }>) {
  const here = useVisit().req.path;
  return (
    <Page title="Executions" lead="What agents are doing and have done, newest first.">
      <nav class="switch" aria-label="Kind">
        {LISTS.map(([label, href]) => (
          <a href={href} aria-current={href === here ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <Live>
        {children}
        <Paging path={here} next={next} />
      </Live>
    </Page>
  );
}

const executionList: View = async (visit) => {
  const { executions, next_cursor } = await ask(visit, listExecutions, { cursor: visit.req.query("cursor") });
  return (
    <ListPage next={next_cursor}>
      <Table
        rows={executions}
        next={next_cursor}
        columns={EXECUTION_COLUMNS}
        empty={
          <Empty icon="play" title="No executions yet">
            Chat with one of your <a href="/agents">agents</a>, and its work appears here.
          </Empty>
        }
      />
    </ListPage>
  );
};

const fanOutList: View = async (visit) => {
  const { fan_outs, next_cursor } = await ask(visit, listFanOuts, { cursor: visit.req.query("cursor") });
  return (
    <ListPage next={next_cursor}>
      <Table
        rows={fan_outs}
        next={next_cursor}
        columns={[
          {
            label: "Fan-out",
            cell: ({ agent_name, fan_out_id }) => (
              <Title href={fanOutPath(agent_name, fan_out_id)} text={fan_out_id}>
                {agent_name}
              </Title>
            ),
          },
          { label: "Status", cell: ({ status }) => <Status status={status} /> },
          { label: "Tasks", cell: ({ total, running }) => <Progress done={total - running} total={total} /> },
          { label: "Cost", kind: "number", cell: ({ cost }) => money(cost) },
          ACCEPTED,
        ]}
        empty={
          <Empty icon="layers" title="No fan-outs yet">
            The tool fan_out gives an agent up to 50 tasks at once.
          </Empty>
        }
      />
    </ListPage>
  );
};

const loopList: View = async (visit) => {
  const { loops, next_cursor } = await ask(visit, listLoops, { cursor: visit.req.query("cursor") });
  return (
    <ListPage next={next_cursor}>
      <Table
        rows={loops}
        next={next_cursor}
        columns={[
          {
            label: "Message",
            cell: ({ loop_id, message, agent_name, stop_reason }) => (
              <Title href={loopPath(loop_id)} text={message}>
                {agent_name}
                {stop_reason && ` · ${inWords(stop_reason)}`}
              </Title>
            ),
          },
          { label: "Status", cell: ({ status }) => <Status status={status} /> },
          {
            label: "Runs",
            cell: ({ runs_completed, max_runs }) => <Progress done={runs_completed} total={max_runs} />,
          },
          { label: "Cost", kind: "number", cell: ({ total_cost }) => money(total_cost) },
          ACCEPTED,
        ]}
        empty={
          <Empty icon="refresh" title="No loops yet">
            The tool run_agent_loop repeats a task until a rule ends it.
          </Empty>
        }
      />
    </ListPage>
  );
};

export const executions: Section = {
  ...EXECUTIONS,
  icon: "play",
  routes: new Hono<Console>()
    .on(["GET", "POST"], "/", show(executionList))
    .on(["GET", "POST"], "/fan-outs", show(fanOutList))
    .on(["GET", "POST"], "/loops", show(loopList))
    .route("/loops/:loop_id", loop),
};
