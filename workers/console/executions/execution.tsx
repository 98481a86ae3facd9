import { Hono } from "hono";
import { listCalls } from "../../../core/audit/call-operations.ts";
import { reasonToRefuse } from "../../../core/calls/perform.ts";
import { cancelExecution, getExecutionResult } from "../../../core/executions/operations.ts";
import { hasEnded } from "../../../core/executions/run.ts";
import { getEvidence } from "../../../core/workplace/evidence.ts";
import { homeOf } from "../agents/frame.tsx";
import { FEED } from "../audit/call.tsx";
import { goTo, show, type View } from "../handlers.ts";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/feedback.tsx";
import { count, duration, Moment } from "../ui/figures.tsx";
import { Action } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Facts } from "../ui/table.tsx";
import { ask, type Console, type Output, useVisit, withQuery } from "../visit.ts";
import { Evidence } from "./evidence.tsx";
import { executionPath, fanOutPath, inWords, Live, loopPath, money, Status } from "./parts.tsx";

type Execution = Output<typeof getExecutionResult>;

function Trigger({ execution: { triggered_by, source_id, agent_name } }: { execution: Execution }) {
  const id = source_id ?? "";
  const paths: Record<string, string> = { fan_out: fanOutPath(agent_name, id), loop: loopPath(id) };
  return paths[triggered_by] ? (
    <a href={paths[triggered_by]}>{inWords(triggered_by)}</a>
  ) : (
    <span>{inWords(triggered_by)}</span>
  );
}

/** A link to the next page of the response or the log. */
function More({ parameter, from }: { parameter: string; from: number | undefined }) {
  const { req } = useVisit();
  return from ? (
    <a class="button small" href={withQuery(req.path, { ...req.query(), [parameter]: String(from) })}>
      Read on
    </a>
  ) : null;
}

const detail: View = async (visit) => {
  const { offset = 0, after_line = 0 } = visit.req.query();
  const paging = { include_log: true, offset: Number(offset), after_line: Number(after_line) };
  const execution = await ask(visit, getExecutionResult, { ...visit.req.param(), ...paging });
  const { agent_name, execution_id, created_at, completed_at, response, execution_log = [] } = execution;
  const moving = !hasEnded(execution);
  const calls = withQuery(FEED, {
    execution_id,
    from: created_at.slice(0, 10),
    to: completed_at?.slice(0, 10),
  });
  return (
    <Page
      title="Execution"
      lead={execution_id}
      parent={{ label: agent_name, path: `${homeOf(agent_name)}/executions` }}
    >
      <Live moving={moving}>
        {execution.error && <Notice tone="bad">{execution.error}</Notice>}
        <Card
          title="Progress"
          actions={
            moving && <Action action={`${executionPath(agent_name, execution_id)}/cancel`} label="Cancel" />
          }
        >
          <Facts
            facts={{
              Status: <Status status={execution.status} />,
              Trigger: <Trigger execution={execution} />,
              "Accepted (UTC)": <Moment at={created_at} />,
              Duration: duration(execution.duration_ms),
              Model: execution.model_used,
              Tokens: `${count(execution.input_tokens)} in, ${count(execution.output_tokens)} out`,
              Cost: money(execution.cost),
              Audit: !reasonToRefuse(visit.var.context.caller, listCalls) && <a href={calls}>Its calls</a>,
            }}
          />
        </Card>
        <Card title="Message">
          <Code label="the message" text={execution.message} />
        </Card>
        {response && (
          <Card title="Response" actions={<More parameter="offset" from={execution.next_offset} />}>
            <Code label="the response" text={response} />
          </Card>
        )}
        <Evidence agent_name={agent_name} execution_id={execution_id} />
        {execution_log.length > 0 && (
          <Card title="Log" actions={<More parameter="after_line" from={execution.next_line} />}>
            <ol class="transcript">
              {execution_log.map(({ at, kind, text }) => (
                <li class={kind}>
                  <small>
                    {inWords(kind)} · <Moment at={at} />
                  </small>
                  <p>{text}</p>
                </li>
              ))}
            </ol>
          </Card>
        )}
      </Live>
    </Page>
  );
};

export const execution = new Hono<Console>()
  .on(["GET", "POST"], "/", show(detail))
  .get("/evidence/:evidence_id", (visit) => ask(visit, getEvidence, visit.req.param()))
  .post("/cancel", async (visit) => {
    const { cancelled } = await ask(visit, cancelExecution, visit.req.param());
    return goTo(
      visit,
      visit.req.path.replace(/\/cancel\/?$/, ""),
      cancelled ? "Cancelled." : "It had already ended.",
    );
  });
