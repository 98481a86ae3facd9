import { Hono } from "hono";
import { getScheduleExecutions } from "../../../core/schedules/history-operations.ts";
import {
  createAgentSchedule,
  deleteAgentSchedule,
  getAgentSchedule,
  updateAgentSchedule,
} from "../../../core/schedules/operations.ts";
import { type ScheduleSettings, scheduleSettings } from "../../../core/schedules/settings.ts";
import { AgentPage, backTo, homeOf, visitedAgent } from "../agents/frame.tsx";
import { executionPath, Status } from "../executions/parts.tsx";
import { show, submitTo, type View } from "../handlers.ts";
import { Empty } from "../ui/feedback.tsx";
import { Checkbox, Field, TextArea } from "../ui/fields.tsx";
import { When } from "../ui/figures.tsx";
import { Confirm, Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Console, type Output } from "../visit.ts";

type Run = Output<typeof getScheduleExecutions>["executions"][number];

const DEFAULTS = scheduleSettings.omit({ name: true, cron_expression: true, message: true }).parse({});

const RUN_COLUMNS: Column<Run>[] = [
  {
    label: "Run",
    cell: ({ agent_name, id, created_at, triggered_by, attempt_number }) => (
      <>
        <a href={executionPath(agent_name, id)}>
          <When at={created_at} />
        </a>
        <small>{attempt_number > 1 ? `attempt ${attempt_number}` : triggered_by}</small>
      </>
    ),
  },
  {
    label: "Status",
    cell: ({ status, business_status: verdict }) => (
      <span class="row">
        <Status status={status} />
        {verdict && verdict !== "skipped" && <Status status={verdict} />}
      </span>
    ),
  },
  { label: "Result", cell: ({ response, error }) => <span class="clamp">{error ?? response}</span> },
];

function Fields({ given }: { given: Partial<ScheduleSettings> }) {
  const named = (
    name: Exclude<keyof ScheduleSettings, "enabled" | "validation_enabled" | "allowed_tools">,
  ) => ({
    name,
    value: given[name] ?? null,
  });
  return (
    <>
      <Field {...named("name")} label="Name" required />
      <TextArea
        {...named("message")}
        label="Task"
        hint="Each run starts from this alone, without history."
        required
      />
      <div class="columns">
        <Field
          {...named("cron_expression")}
          label="Cron expression"
          hint="0 9 * * 1-5 is nine on weekdays."
          required
        />
        <Field {...named("timezone")} label="Time zone" hint="Such as Europe/Berlin." />
      </div>
      <div class="columns">
        <Field {...named("model")} label="Model" hint="Blank means the agent's own." />
        <Field
          {...named("timeout_seconds")}
          label="Time limit in seconds"
          hint="Blank means the agent's own."
          type="number"
        />
      </div>
      <div class="columns">
        <Field {...named("max_retries")} label="Retries" type="number" />
        <Field {...named("retry_delay_seconds")} label="Seconds before a retry" type="number" />
      </div>
      <Field
        {...named("deliver_to_workspace_email")}
        label="Deliver results to"
        hint="The address of the owner, or of someone that the agent is shared with."
        type="email"
      />
      <Checkbox
        name="validation_enabled"
        label="Validate each success"
        hint="One more run checks the result. If it does not pass, the inbox gets an alert."
        checked={given.validation_enabled ?? false}
      />
      <TextArea {...named("validation_prompt")} label="What to check" />
    </>
  );
}

const newPage: View = async (visit) => {
  const agent = await visitedAgent(visit);
  return (
    <AgentPage agent={agent}>
      <Card title="New schedule">
        <Form action={visit.req.path}>
          <Fields given={DEFAULTS} />
          <Submit label="Create schedule" cancel={`${homeOf(agent.name)}/schedules`} />
        </Form>
      </Card>
    </AgentPage>
  );
};

const page: View = async (visit) => {
  const [agent, schedule, { executions }] = await Promise.all([
    visitedAgent(visit),
    ask(visit, getAgentSchedule, visit.req.param()),
    ask(visit, getScheduleExecutions, visit.req.param()),
  ]);
  const here = `${homeOf(agent.name)}/schedules/${schedule.id}`;
  const remove = (
    <Confirm action={`${here}/delete`} label="Delete" question={`Delete ${schedule.name}?`}>
      It fires no more. Its past runs stay among the agent's executions.
    </Confirm>
  );
  return (
    <AgentPage agent={agent}>
      <Card title={`Recent runs of ${schedule.name}`}>
        <Table
          rows={executions}
          columns={RUN_COLUMNS}
          empty={<Empty icon="clock" title="It has not run yet" />}
        />
      </Card>
      <Card title="Settings" actions={remove}>
        <Form action={here}>
          <Fields given={schedule} />
          <Submit label="Save" />
        </Form>
      </Card>
    </AgentPage>
  );
};

export const scheduleRoutes = new Hono<Console>()
  .get("/_new", show(newPage))
  .post("/_new", submitTo(createAgentSchedule, newPage, backTo("/schedules", "Created the schedule.")))
  .get("/:schedule_id", show(page))
  .post("/:schedule_id", submitTo(updateAgentSchedule, page, backTo("/schedules", "Saved the schedule.")))
  .post(
    "/:schedule_id/delete",
    submitTo(deleteAgentSchedule, page, backTo("/schedules", "Deleted the schedule.")),
  );
