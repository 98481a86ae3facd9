import { Hono } from "hono";
import { setAutonomy } from "../../../core/autonomy/operations.ts";
import {
  deleteEventSubscription,
  listEventSubscriptions,
} from "../../../core/events/subscription-operations.ts";
import { cancelReminder, listReminders } from "../../../core/reminders/operations.ts";
import {
  listAgentSchedules,
  toggleAgentSchedule,
  triggerAgentSchedule,
} from "../../../core/schedules/operations.ts";
import { type Agent, AgentPage, backTo, homeOf, visitedAgent } from "../agents/frame.tsx";
import { goTo, show, submit, submitTo, type View } from "../handlers.ts";
import { Badge, Empty, Notice } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { Action, Confirm } from "../ui/form.tsx";
import { AddLink } from "../ui/links.tsx";
import { Card } from "../ui/page.tsx";
import { Table } from "../ui/table.tsx";
import { ask, type Console, type Output, WHOLE_LIST } from "../visit.ts";
import { scheduleRoutes } from "./schedule.tsx";

const TAB = "/schedules";

function Schedules({
  home,
  schedules,
}: { home: string } & Pick<Output<typeof listAgentSchedules>, "schedules">) {
  return (
    <Table
      rows={schedules}
      columns={[
        { label: "Schedule", cell: ({ id, name }) => <a href={`${home}/${id}`}>{name}</a> },
        {
          label: "When",
          cell: ({ cron_expression, timezone }) => (
            <>
              <code>{cron_expression}</code>
              <small>{timezone}</small>
            </>
          ),
        },
        {
          label: "Next run",
          cell: ({ next_run_at }) => (next_run_at ? <When at={next_run_at} /> : <Badge>Off</Badge>),
        },
        { label: "Last run", cell: ({ last_run_at }) => <When at={last_run_at} /> },
        {
          label: "Actions",
          kind: "actions",
          cell: ({ id, enabled }) => (
            <div class="row end">
              <Action action={`${home}/${id}/trigger`} label="Run now" look="small" />
              <Action
                action={`${home}/${id}/toggle`}
                label={enabled ? "Switch off" : "Switch on"}
                look="small"
                values={{ enabled: String(!enabled) }}
              />
            </div>
          ),
        },
      ]}
      empty={
        <Empty icon="clock" title="No schedules yet">
          A schedule gives the agent the same task at set times.
        </Empty>
      }
    />
  );
}

function Reminders({ home, reminders }: { home: string } & Pick<Output<typeof listReminders>, "reminders">) {
  return (
    <Card title="Reminders" lead="Single runs that were booked with set_reminder.">
      <Table
        rows={reminders}
        columns={[
          { label: "Message", cell: ({ message }) => <span class="clamp">{message}</span> },
          {
            label: "Due",
            cell: ({ fire_at, autonomy_hold }) => (
              <span class="row">
                <When at={fire_at} />
                {autonomy_hold && <Badge tone="warn">Held</Badge>}
              </span>
            ),
          },
          {
            label: "Actions",
            kind: "actions",
            cell: ({ id }) => (
              <Action action={`${home}/reminders/${id}/cancel`} label="Cancel" look="small" />
            ),
          },
        ]}
        empty={<Empty icon="clock" title="No reminder is pending" />}
      />
    </Card>
  );
}

function Subscriptions(
  props: { home: string; agent: Agent } & Pick<Output<typeof listEventSubscriptions>, "subscriptions">,
) {
  const { home, agent, subscriptions } = props;
  return (
    <Card title="Event subscriptions" lead="Events that start this agent, and its own that start others.">
      <Table
        rows={subscriptions}
        columns={[
          {
            label: "Event",
            cell: ({ event_type, enabled }) => (
              <span class="row">
                <code>{event_type}</code>
                {!enabled && <Badge>Off</Badge>}
              </span>
            ),
          },
          { label: "From", cell: ({ source_agent }) => source_agent },
          { label: "Starts", cell: ({ subscriber_agent }) => subscriber_agent },
          { label: "Message", cell: ({ target_message }) => <span class="clamp">{target_message}</span> },
          {
            label: "Actions",
            kind: "actions",
            cell: ({ id, event_type, subscriber_agent }) =>
              subscriber_agent === agent.name && (
                <Confirm
                  action={`${home}/subscriptions/${id}/delete`}
                  label="Delete"
                  look="small"
                  question={`Stop listening for ${event_type}?`}
                >
                  Events that still wait for this agent are dropped.
                </Confirm>
              ),
          },
        ]}
        empty={<Empty icon="bolt" title="No subscriptions" />}
      />
    </Card>
  );
}

const page: View = async (visit) => {
  const agent = await visitedAgent(visit);
  const named = { agent_name: agent.name };
  const [{ schedules }, { reminders }, { subscriptions }] = await Promise.all([
    ask(visit, listAgentSchedules, named),
    ask(visit, listReminders, named),
    ask(visit, listEventSubscriptions, { ...named, ...WHOLE_LIST }),
  ]);
  const home = homeOf(agent.name) + TAB;
  const actions = (
    <>
      <Action
        action={`${home}/autonomy`}
        label={agent.autonomy ? "Switch autonomy off" : "Switch autonomy on"}
        values={{ enabled: String(!agent.autonomy) }}
      />
      <AddLink href={`${home}/_new`} label="New schedule" />
    </>
  );
  return (
    <AgentPage agent={agent} actions={actions}>
      {(!agent.autonomy || agent.status === "stopped") && (
        <Notice tone="warn">
          {agent.autonomy ? "The agent is stopped" : "Autonomy is off"}: no schedule fires, and reminders and
          events are held.
        </Notice>
      )}
      <Schedules home={home} schedules={schedules} />
      <Reminders home={home} reminders={reminders} />
      <Subscriptions home={home} agent={agent} subscriptions={subscriptions} />
    </AgentPage>
  );
};

const unsubscribe = submit(page, async (visit) => {
  await ask(visit, deleteEventSubscription, { subscription_id: visit.req.param("subscription_id") });
  return goTo(visit, ...backTo(TAB, "Deleted the subscription.")(null, visit));
});

export const schedules = new Hono<Console>()
  .get("/", show(page))
  .post("/autonomy", submitTo(setAutonomy, page, backTo(TAB, "Switched autonomy.")))
  .post(
    "/reminders/:reminder_id/cancel",
    submitTo(cancelReminder, page, backTo(TAB, "Cancelled the reminder.")),
  )
  .post("/subscriptions/:subscription_id/delete", unsubscribe)
  .post("/:schedule_id/toggle", submitTo(toggleAgentSchedule, page, backTo(TAB, "Switched the schedule.")))
  .post("/:schedule_id/trigger", submitTo(triggerAgentSchedule, page, backTo(TAB, "Started a run.")))
  .route("/", scheduleRoutes);
