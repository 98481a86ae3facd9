import { Hono } from "hono";
import { getAgentKey, regenerateAgentKey, revokeAgentKey } from "../../../core/agents/key-operations.ts";
import { listAgents } from "../../../core/agents/operations.ts";
import { getPermissions, setPermissions } from "../../../core/agents/permission-operations.ts";
import { show, submit, submitTo } from "../handlers.ts";
import { render } from "../render.tsx";
import { Choice } from "../ui/fields.tsx";
import { Form, Submit } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { ask, type Console, useVisit, type Visit, WHOLE_LIST } from "../visit.ts";
import { type Agent, AgentPage, backTo, homeOf, visitedAgent } from "./frame.tsx";
import { KeyCard } from "./key.tsx";

const TAB = "/permissions";

async function Matrix({ agent }: { agent: Agent }) {
  const visit = useVisit();
  const [{ permitted_agents }, agents] = await Promise.all([
    ask(visit, getPermissions, { agent_name: agent.name }),
    ask(visit, listAgents, WHOLE_LIST),
  ]);
  const descriptions = new Map(agents.map(({ name, description }) => [name, description]));
  const others = [...new Set([...permitted_agents, ...descriptions.keys()])].filter(
    (name) => name !== agent.name,
  );
  if (others.length === 0) return <p class="muted">There is no other agent yet.</p>;
  return (
    <Form action={homeOf(agent.name) + TAB}>
      <input type="hidden" name="permitted_agents" value="" />
      <div class="columns">
        {others.sort().map((name) => (
          <Choice
            name="permitted_agents"
            value={name}
            label={name}
            hint={descriptions.get(name)}
            checked={permitted_agents.includes(name)}
          />
        ))}
      </div>
      <Submit label="Save" />
    </Form>
  );
}

async function page(visit: Visit, secret?: string) {
  const agent = await visitedAgent(visit);
  const status = await ask(visit, getAgentKey, { agent_name: agent.name });
  return (
    <AgentPage agent={agent}>
      <Card title="Agents that it may call" lead="It can always call itself. A permission goes one way.">
        {agent.system ? <p>The system agent may call every agent.</p> : <Matrix agent={agent} />}
      </Card>
      <KeyCard
        title="Agent key"
        lead="For a program that acts as this agent, with its grants and permissions. Its own executions need none."
        tab={homeOf(agent.name) + TAB}
        {...{ status, secret }}
      />
    </AgentPage>
  );
}

const regenerate = submit(page, async (visit) => {
  const { api_key } = await ask(visit, regenerateAgentKey, visit.req.param());
  return render(visit, await page(visit, api_key));
});

export const permissions = new Hono<Console>()
  .get("/", show(page))
  .post("/", submitTo(setPermissions, page, backTo(TAB, "Saved the permissions.")))
  .post("/key", regenerate)
  .post("/key/revoke", submitTo(revokeAgentKey, page, backTo(TAB, "Revoked the key.")));
