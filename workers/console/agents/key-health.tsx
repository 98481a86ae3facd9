import { getKeyHealth } from "../../../core/runner-agents/key-operations.ts";
import { Badge, type Tone } from "../ui/feedback.tsx";
import { When } from "../ui/figures.tsx";
import { Action, Confirm } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Facts } from "../ui/table.tsx";
import { ask, type Output, useVisit } from "../visit.ts";
import { type Agent, homeOf } from "./frame.tsx";

const STATES: Record<Output<typeof getKeyHealth>["health"], [label: string, Tone]> = {
  active: ["Active", "good"],
  never_used: ["Never used", "plain"],
  stale: ["Stale", "warn"],
  missing: ["Missing", "warn"],
  env_absent: ["Not on the runner", "warn"],
  env_mismatch: ["Mismatch", "bad"],
  exempt: ["Exempt", "plain"],
};

export async function KeyHealth({ agent }: { agent: Agent }) {
  const key = await ask(useVisit(), getKeyHealth, { agent_name: agent.name });
  const [label, tone] = STATES[key.health];
  const base = `${homeOf(agent.name)}/settings/key`;
  const actions = (
    <>
      <Action action={`${base}/verify`} label="Verify" />
      {key.rotatable && (
        <Confirm action={`${base}/regenerate`} label="Regenerate" question="Regenerate the runner’s key?">
          The present key ends at once, and the runner gets another. Executions under way go on.
        </Confirm>
      )}
    </>
  );
  return (
    <Card title="Key health" lead={key.health_detail} actions={actions}>
      <Facts
        facts={{
          Health: <Badge tone={tone}>{label}</Badge>,
          Key: key.exists && <code>{key.key_prefix}…</code>,
          Created: key.exists && <When at={key.created_at} />,
          "Last used": key.exists && <When at={key.last_used_at} />,
          "Run keys": key.exists && key.usage_count,
        }}
      />
    </Card>
  );
}
