import { listDeliveries } from "../../../core/webhooks/delivery-operations.ts";
import { getWebhook } from "../../../core/webhooks/operations.ts";
import type { View } from "../handlers.ts";
import { Badge, Empty } from "../ui/feedback.tsx";
import { countOf, Moment } from "../ui/figures.tsx";
import { Action, Confirm } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { type Column, Facts, Paging, Table } from "../ui/table.tsx";
import { ask, type Output } from "../visit.ts";
import { homeOf, WEBHOOKS } from "./form.tsx";

const PAGE = 25;
const TONES = { delivered: "good", pending: "warn", failed: "bad" } as const;

const COLUMNS: Column<Output<typeof listDeliveries>["deliveries"][number]>[] = [
  {
    label: "Event",
    cell: ({ type, text }) => (
      <>
        <code>{type}</code>
        <small class="clamp">{text}</small>
      </>
    ),
  },
  { label: "Status", cell: ({ status }) => <Badge tone={TONES[status]}>{status}</Badge> },
  {
    label: "Result",
    cell: ({ result, attempts, next_attempt_at: next }) => (
      <>
        {result}
        <small>
          {countOf(attempts, "attempt")}
          {next && (
            <>
              , next at <Moment at={next} />
            </>
          )}
        </small>
      </>
    ),
  },
  { label: "Time (UTC)", kind: "number", cell: ({ created_at }) => <Moment at={created_at} /> },
];

export const webhookDetail: View = async (visit) => {
  const [{ name, host, events, enabled }, { deliveries, next_cursor }] = await Promise.all([
    ask(visit, getWebhook, visit.req.param()),
    ask(visit, listDeliveries, { ...visit.req.param(), limit: PAGE, cursor: visit.req.query("cursor") }),
  ]);
  const home = homeOf(name);
  const actions = (
    <>
      <Action action={`${home}/test`} label="Send a test" icon="play" />
      <a class="button" href={`${home}/edit`}>
        Edit
      </a>
      <Confirm action={`${home}/delete`} label="Delete" question={`Delete ${name}?`}>
        Its URL and secret are erased, and deliveries that are pending are not made.
      </Confirm>
    </>
  );
  return (
    <Page title={name} parent={WEBHOOKS} badge={!enabled && <Badge>Disabled</Badge>} actions={actions}>
      <Card>
        <Facts facts={{ Host: <code>{host}</code>, Events: events.join(", ") }} />
      </Card>
      <h2>Recent deliveries</h2>
      <Table rows={deliveries} columns={COLUMNS} empty={<Empty icon="bolt" title="Nothing sent yet" />} />
      <Paging path={home} next={next_cursor} />
    </Page>
  );
};
