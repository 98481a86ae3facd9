import { getCall } from "../../../core/audit/call-operations.ts";
import { parseJson, readableJson } from "../../../core/json.ts";
import type { View } from "../handlers.ts";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/feedback.tsx";
import { duration, Moment } from "../ui/figures.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Facts } from "../ui/table.tsx";
import { ask, type Query, withQuery } from "../visit.ts";
import { OutcomeBadge } from "./search.tsx";

export const FEED = "/admin/mcp/calls";

/** Long arguments were cut when they were recorded, and are no longer JSON. */
function indented(json: string): string {
  try {
    return readableJson(parseJson(json));
  } catch {
    return json;
  }
}

const feedLink = (label: string | null, filter: Query) =>
  label && <a href={withQuery(FEED, filter)}>{label}</a>;

export const callDetail: View = async (visit) => {
  const call = await ask(visit, getCall, visit.req.param());
  return (
    <Page
      title={call.tool_name}
      badge={<OutcomeBadge outcome={call.outcome} />}
      parent={{ label: "Calls", path: FEED }}
    >
      {call.error_message && <Notice tone="bad">{call.error_message}</Notice>}
      <Card>
        <Facts
          facts={{
            "Time (UTC)": <Moment at={call.called_at} />,
            Duration: duration(call.duration_ms),
            Server: feedLink(call.server_name, { match: "exact", server: call.server_name }),
            Method: <code>{call.method}</code>,
            Person: feedLink(call.user_name, { user_id: call.user_id }),
            Key: feedLink(call.key_name, { key_id: call.key_id }),
            Agent: feedLink(call.agent_name, { agent: call.agent_name }),
            Execution: feedLink(call.execution_id, { execution_id: call.execution_id }),
            Client: call.client,
            Workspace: call.workspace,
            Id: <code>{call.id}</code>,
          }}
        />
      </Card>
      <Card title="Arguments" lead="Secrets were redacted before they were recorded.">
        <Code label="the arguments" text={indented(call.arguments_json)} />
      </Card>
      {call.result_summary && (
        <Card title="Result" lead="The audit keeps the start of the text, not the whole result.">
          <Code label="the result" text={call.result_summary} />
        </Card>
      )}
    </Page>
  );
};
