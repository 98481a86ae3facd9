import { Hono } from "hono";
import type { z } from "zod";
import type { Operation } from "../../../core/calls/operation.ts";
import { testWebhook } from "../../../core/webhooks/delivery-operations.ts";
import {
  createWebhook,
  deleteWebhook,
  editWebhook,
  listWebhooks,
} from "../../../core/webhooks/operations.ts";
import { goTo, inputOf, show, submit, submitTo, type View } from "../handlers.ts";
import { render } from "../render.tsx";
import { Badge, Empty } from "../ui/feedback.tsx";
import { AddLink } from "../ui/links.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ask, type Console, type Output, type Section } from "../visit.ts";
import { webhookDetail } from "./detail.tsx";
import { homeOf, newWebhook, SigningSecret, WEBHOOKS, webhookForm } from "./form.tsx";

const COLUMNS: Column<Output<typeof listWebhooks>["webhooks"][number]>[] = [
  { label: "Webhook", cell: ({ name }) => <a href={homeOf(name)}>{name}</a> },
  { label: "Host", cell: ({ host }) => <code>{host}</code> },
  { label: "Events", cell: ({ events }) => events.join(", ") },
  {
    label: "State",
    cell: ({ enabled }) => (enabled ? <Badge tone="good">Enabled</Badge> : <Badge>Disabled</Badge>),
  },
];

const webhookList: View = async (visit) => {
  const { webhooks } = await ask(visit, listWebhooks);
  const add = <AddLink href="/webhooks/_new" label="Add webhook" />;
  return (
    <Page
      title="Webhooks"
      lead="Patchbay tells Slack, or a program of yours, what needs attention."
      actions={webhooks.length > 0 && add}
    >
      <Table
        rows={webhooks}
        columns={COLUMNS}
        empty={
          <Empty icon="bolt" title="No webhooks yet" action={add}>
            Hear of approvals, changed tools, sick servers and expired connections.
          </Empty>
        }
      />
    </Page>
  );
};

const save = (
  operation: Operation<z.ZodObject, typeof editWebhook.output | typeof createWebhook.output>,
  view: View,
) =>
  submit(view, async (visit, form) => {
    const { name, secret } = await ask(visit, operation, inputOf(visit, operation, form));
    if (secret) return render(visit, <SigningSecret name={name} secret={secret} />);
    return goTo(visit, homeOf(name), `Saved ${name}.`);
  });

const test = submit(webhookDetail, async (visit) => {
  const { status, result } = await ask(visit, testWebhook, visit.req.param());
  const home = homeOf(visit.req.param("name") as string);
  if (status === "delivered") return goTo(visit, home, "The test was delivered.");
  return goTo(visit, home, `The test failed: ${result}.`, "warn");
});

const remove = submitTo(deleteWebhook, webhookDetail, (_, { req }) => [
  WEBHOOKS.path,
  `Deleted ${req.param("name")}.`,
]);

export const webhooks: Section = {
  ...WEBHOOKS,
  icon: "bolt",
  group: "Audit",
  needs: listWebhooks,
  routes: new Hono<Console>()
    .get("/", show(webhookList))
    .get("/_new", show(newWebhook))
    .post("/_new", save(createWebhook, newWebhook))
    .get("/:name", show(webhookDetail))
    .get("/:name/edit", show(webhookForm))
    .post("/:name/edit", save(editWebhook, webhookForm))
    .post("/:name/test", test)
    .post("/:name/delete", remove),
};
