import { getWebhook } from "../../../core/webhooks/operations.ts";
import { WEBHOOK_EVENTS, type WebhookEvent } from "../../../schema/webhooks.ts";
import type { View } from "../handlers.ts";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Checkbox, Choice, Field } from "../ui/fields.tsx";
import { Form, Submit, useForm } from "../ui/form.tsx";
import { Card, Page } from "../ui/page.tsx";
import { ask, path } from "../visit.ts";

export const WEBHOOKS = { label: "Webhooks", path: "/webhooks" };
export const homeOf = (name: string): string => path`/webhooks/${name}`;

const EVENTS: Record<WebhookEvent, string> = {
  "approval.requested": "Something waits for approval",
  "tools.changed": "A server’s tools changed",
  "server.sick": "A server stopped working",
  "server.recovered": "A server works again",
  "connection.expired": "An account has to be reconnected",
};

function Events({ chosen }: { chosen: readonly WebhookEvent[] }) {
  const error = useForm().errors.events;
  return (
    <fieldset class="choices">
      <legend>Events</legend>
      {/* With no box ticked, a browser would send nothing, which means no change. */}
      <input type="hidden" name="events" value="" />
      {WEBHOOK_EVENTS.map((event) => (
        <Choice
          name="events"
          value={event}
          label={EVENTS[event]}
          hint={event}
          checked={chosen.includes(event)}
        />
      ))}
      {error && <p class="error">{error}</p>}
    </fieldset>
  );
}

export const newWebhook: View = () => (
  <Page title="Add a webhook" parent={WEBHOOKS} narrow>
    <Card>
      <Form action="/webhooks/_new">
        <Field name="name" label="Name" required placeholder="ops-channel" />
        <Field
          name="url"
          label="URL"
          type="password"
          autocomplete="new-password"
          required
          hint="A Slack incoming webhook, or an endpoint of your own. It is kept as a secret, and only its host is shown again."
        />
        <Events chosen={WEBHOOK_EVENTS} />
        <Submit label="Add webhook" cancel={WEBHOOKS.path} />
      </Form>
    </Card>
  </Page>
);

export const webhookForm: View = async (visit) => {
  const { name, host, events, enabled } = await ask(visit, getWebhook, visit.req.param());
  const home = homeOf(name);
  return (
    <Page title={`Edit ${name}`} parent={{ label: name, path: home }} narrow>
      <Card>
        <Form action={`${home}/edit`}>
          <Field
            name="url"
            label="URL"
            type="password"
            autocomplete="new-password"
            hint={`Leave it empty to keep the one at ${host}.`}
          />
          <Events chosen={events} />
          <Checkbox name="enabled" label="Enabled" checked={enabled} />
          <Checkbox
            name="rotate_secret"
            label="Replace the signing secret"
            hint="The old one stops signing at once."
          />
          <Submit label="Save" cancel={home} />
        </Form>
      </Card>
    </Page>
  );
};

/** The secret is in the answer to the post and nowhere else. */
export function SigningSecret({ name, secret }: { name: string; secret: string }) {
  return (
    <Page title={`Signing secret of ${name}`} parent={WEBHOOKS} narrow>
      <div class="card stack" data-address={homeOf(name)}>
        <Notice tone="warn">
          If your receiver checks signatures, copy the secret now: it is not shown again. Slack does not need
          it.
        </Notice>
        <Code label="the signing secret" text={secret} />
        <div class="row">
          <a class="button primary" href={homeOf(name)}>
            Done
          </a>
        </div>
      </div>
    </Page>
  );
}
