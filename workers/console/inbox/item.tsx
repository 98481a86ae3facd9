import type { getOperatorQueueItem } from "../../../core/inbox/queue-operations.ts";
import { Code, Json } from "../ui/code.tsx";
import { Badge, type Tone } from "../ui/feedback.tsx";
import { Choice, TextArea } from "../ui/fields.tsx";
import { When } from "../ui/figures.tsx";
import { Action, Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Facts } from "../ui/table.tsx";
import { type Output, path } from "../visit.ts";

type Item = Output<typeof getOperatorQueueItem>;

const TONES: Record<string, Tone> = { critical: "bad", urgent: "bad", high: "warn" };

export function Priority({ priority }: { priority: string }) {
  return <Badge tone={TONES[priority] ?? "plain"}>{priority}</Badge>;
}

function Answer({ item: { id, type, options } }: { item: Item }) {
  return (
    <Form action={path`/inbox/${id}/respond`}>
      {options ? (
        <>
          <fieldset class="stack">
            <legend>Answer</legend>
            {options.map((option) => (
              <Choice type="radio" name="response" value={option} label={option} />
            ))}
          </fieldset>
          <TextArea name="response_text" label="Comment" rows={2} />
        </>
      ) : (
        <TextArea name="response" label="Answer" rows={2} required />
      )}
      <Submit label={type === "approval" ? "Send decision" : "Send answer"} />
    </Form>
  );
}

/** One item of the operator queue, with the form that answers it. */
export function ItemCard({ item }: { item: Item }) {
  const { id, type, status, title, question, context, proposal, agent_name } = item;
  const pending = status === "pending";
  const actions = (
    <>
      <Badge tone="info">{type}</Badge>
      {pending ? <Priority priority={item.priority} /> : <Badge>{status}</Badge>}
      {pending && <Action action={path`/inbox/${id}/cancel`} label="Dismiss" look="small" />}
    </>
  );
  return (
    <Card title={title} actions={actions}>
      {question && <p class="written">{question}</p>}
      {item.holds_call ? (
        <Code label="the arguments" text={String(proposal?.arguments_json)} />
      ) : (
        proposal && <Json label="the proposal" value={proposal} />
      )}
      {context && !item.holds_call && <Json label="the context" value={context} />}
      <Facts
        facts={{
          From: item.requested_by,
          Agent: agent_name && agent_name !== item.requested_by && (
            <a href={path`/agents/${agent_name}`}>{agent_name}</a>
          ),
          Key: item.holds_call && context && String(context.key),
          For: item.to,
          Raised: <When at={item.created_at} />,
          Expires: pending && item.expires_at && <When at={item.expires_at} />,
          Answer: item.response,
          Comment: item.response_text,
          "Settled by": item.responded_by_email,
        }}
      />
      {pending && (type !== "alert" || item.options) && <Answer item={item} />}
    </Card>
  );
}
