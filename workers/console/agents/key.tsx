import type { Child } from "hono/jsx";
import type { getAgentKey } from "../../../core/agents/key-operations.ts";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { Action, Confirm } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Facts } from "../ui/table.tsx";
import type { Output } from "../visit.ts";

interface Props {
  title: string;
  lead: string;
  /** The tab that takes the posts `/key` and `/key/revoke`. */
  tab: string;
  status: Output<typeof getAgentKey>;
  /** What was made a moment ago. It is in the answer to that post and nowhere else. */
  secret: string | undefined;
  children?: Child;
}

/** Either of an agent's keys. */
export function KeyCard({ title, lead, tab, status, secret, children }: Props) {
  const actions = status.exists ? (
    <>
      <Confirm action={`${tab}/key`} label="Regenerate & copy" question="Regenerate the key?">
        Whoever uses the present key is refused from their next call.
      </Confirm>
      <Confirm action={`${tab}/key/revoke`} label="Revoke" question="Revoke the key?">
        The next call with it is refused.
      </Confirm>
    </>
  ) : (
    <Action action={`${tab}/key`} label="Generate & copy" />
  );
  return (
    <Card title={title} lead={lead} actions={actions}>
      {secret ? (
        <div class="stack" data-address={tab} data-copy-at-once>
          <Notice tone="warn">
            Keep this now. Patchbay stores only the key’s digest, and cannot show it again.
          </Notice>
          <Code label="the new key" text={secret} />
        </div>
      ) : (
        children
      )}
      {status.exists && (
        <Facts
          facts={{
            Key: <code>{status.key_prefix}…</code>,
            Scope: status.scope,
            Created: <When at={status.created_at} />,
            Expires: status.expires_at && <When at={status.expires_at} />,
            "Last used": <When at={status.last_used_at} />,
          }}
        />
      )}
    </Card>
  );
}
