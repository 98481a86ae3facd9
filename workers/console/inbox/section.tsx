import { Hono } from "hono";
import { acknowledgeNotification, listNotifications } from "../../../core/inbox/notification-operations.ts";
import {
  cancelOperatorQueueItem,
  getOperatorQueueItem,
  listOperatorQueue,
  respondToOperatorQueue,
} from "../../../core/inbox/queue-operations.ts";
import { show, submitTo, type View } from "../handlers.ts";
import { Badge, Empty } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { Action } from "../ui/form.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Paging, Table } from "../ui/table.tsx";
import { ask, type Console, type Output, path, type Section } from "../visit.ts";
import { ItemCard, Priority } from "./item.tsx";

const INBOX = { label: "Inbox", path: "/inbox" };
const ITEMS_PER_PAGE = 20;

const TRAYS = { Waiting: "/inbox", "All items": "/inbox/all", Notifications: "/inbox/notifications" };

function Trays({ current }: { current: string }) {
  return (
    <nav class="switch" aria-label="Inbox">
      {Object.entries(TRAYS).map(([label, href]) => (
        <a href={href} aria-current={href === current ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}

const LEAD = "What agents ask of you, and what they and Patchbay want you to know.";

const queue =
  (here: string, status?: "pending"): View =>
  async (visit) => {
    const offset = Number(visit.req.query("cursor") ?? 0);
    const { items, next_offset } = await ask(visit, listOperatorQueue, {
      status,
      offset,
      limit: ITEMS_PER_PAGE,
    });
    return (
      <Page title="Inbox" lead={LEAD}>
        <Trays current={here} />
        {items.map((item) => (
          <ItemCard item={item} />
        ))}
        {items.length === 0 && (
          <Empty icon="inbox" title="Nothing is waiting for you">
            An agent puts a question here with ask_operator, and is started again when you answer.
          </Empty>
        )}
        <Paging path={here} next={next_offset === null ? null : String(next_offset)} />
      </Page>
    );
  };

const item: View = async (visit) => {
  const found = await ask(visit, getOperatorQueueItem, visit.req.param());
  // It has no form once somebody else has answered, so the refusal is shown here.
  const late =
    found.status !== "pending" && !visit.req.path.endsWith("/cancel") && visit.var.rejection?.failure.message;
  return (
    <Page title="Inbox item" parent={INBOX} lead={late}>
      <ItemCard item={found} />
    </Page>
  );
};

const NOTIFICATION_COLUMNS: Column<Output<typeof listNotifications>["notifications"][number]>[] = [
  {
    label: "Notification",
    cell: ({ title, message }) => (
      <>
        <strong>{title}</strong>
        {message && <p class="written">{message}</p>}
      </>
    ),
  },
  { label: "From", cell: ({ sent_by }) => sent_by },
  {
    label: "Kind",
    cell: ({ notification_type, priority }) => (
      <span class="row">
        <Badge tone="info">{notification_type}</Badge>
        <Priority priority={priority} />
      </span>
    ),
  },
  { label: "Sent", cell: ({ created_at }) => <When at={created_at} /> },
  {
    label: "Actions",
    kind: "actions",
    cell: ({ id, status }) =>
      status === "pending" && (
        <Action action={path`/inbox/notifications/${id}/read`} label="Mark as read" look="small" />
      ),
  },
];

const notices: View = async (visit) => {
  const { notifications, next_cursor } = await ask(visit, listNotifications, {
    cursor: visit.req.query("cursor"),
  });
  return (
    <Page title="Inbox" lead={LEAD}>
      <Trays current={TRAYS.Notifications} />
      <Table
        rows={notifications}
        next={next_cursor}
        columns={NOTIFICATION_COLUMNS}
        empty={<Empty icon="inbox" title="No notifications" />}
      />
      <Paging path={TRAYS.Notifications} next={next_cursor} />
    </Page>
  );
};

export const inbox: Section = {
  ...INBOX,
  icon: "inbox",
  routes: new Hono<Console>()
    .get("/", show(queue(TRAYS.Waiting, "pending")))
    .get("/all", show(queue(TRAYS["All items"])))
    .get("/notifications", show(notices))
    .post(
      "/notifications/:notification_id/read",
      submitTo(acknowledgeNotification, notices, () => [TRAYS.Notifications]),
    )
    .get("/:item_id", show(item))
    .post(
      "/:item_id/respond",
      submitTo(respondToOperatorQueue, item, () => [INBOX.path, "Sent your answer."]),
    )
    .post(
      "/:item_id/cancel",
      submitTo(cancelOperatorQueueItem, item, () => [INBOX.path, "Dismissed it."]),
    ),
};
