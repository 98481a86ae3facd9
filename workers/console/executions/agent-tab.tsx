import { Hono } from "hono";
import { listRecentExecutions } from "../../../core/executions/operations.ts";
import { getAgentHealth } from "../../../core/monitoring/operations.ts";
import { AgentPage, homeOf, visitedAgent } from "../agents/frame.tsx";
import { show, type View } from "../handlers.ts";
import { Empty, Notice } from "../ui/feedback.tsx";
import { percent, When } from "../ui/figures.tsx";
import { Card } from "../ui/page.tsx";
import { Facts, Paging, Table } from "../ui/table.tsx";
import { ask, type Console } from "../visit.ts";
import { execution } from "./execution.tsx";
import { EXECUTION_COLUMNS, Live, Status } from "./parts.tsx";

const list: View = async (visit) => {
  const agent = await visitedAgent(visit);
  const named = { agent_name: agent.name };
  const [{ executions, next_cursor }, { business, issues, last_check_at }] = await Promise.all([
    ask(visit, listRecentExecutions, { ...named, cursor: visit.req.query("cursor") }),
    ask(visit, getAgentHealth, named),
  ]);
  return (
    <AgentPage agent={agent}>
      <Live moving={business.active_execution_count + business.queued_execution_count > 0}>
        {issues.map((issue) => (
          <Notice tone="warn">{issue}</Notice>
        ))}
        <Card>
          <Facts
            facts={{
              Health: <Status status={business.status} />,
              Running: `${business.active_execution_count} of ${agent.max_parallel}`,
              Queued: business.queued_execution_count,
              "Recent failures": percent(business.recent_error_rate),
              "Model checked": <When at={last_check_at} />,
            }}
          />
        </Card>
        <Table
          rows={executions}
          next={next_cursor}
          columns={EXECUTION_COLUMNS}
          empty={
            <Empty icon="play" title="No executions yet">
              <a href={`${homeOf(agent.name)}/chat`}>Send it a message</a> to start one.
            </Empty>
          }
        />
        <Paging path={visit.req.path} next={next_cursor} />
      </Live>
    </AgentPage>
  );
};

export const agentExecutions = new Hono<Console>()
  .on(["GET", "POST"], "/", show(list))
  .route("/:execution_id", execution);
