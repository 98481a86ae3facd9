import { Grants } from "../access/grant-editor.tsx";
import type { View } from "../handlers.ts";
import { Code } from "../ui/code.tsx";
import { When } from "../ui/figures.tsx";
import { Card } from "../ui/page.tsx";
import { Facts } from "../ui/table.tsx";
import { AgentPage, visitedAgent } from "./frame.tsx";
import { StartOrStop } from "./lifecycle.tsx";

export const overview: View = async (visit) => {
  const agent = await visitedAgent(visit);
  const { name, runtime, grants, instructions } = agent;
  return (
    <AgentPage agent={agent} actions={agent.managed && <StartOrStop agent={agent} />}>
      <Card>
        <Facts
          facts={{
            Model: runtime === null ? "The workspace’s default" : runtime?.model,
            Runner: runtime?.type === "runner" && `${runtime.runner} (${runtime.command})`,
            Grants: grants && <Grants grants={grants} />,
            "Executions at once": agent.max_parallel,
            Autonomy: agent.autonomy ? "On" : "Off",
            Created: <When at={agent.created} />,
            Ends: agent.ephemeral && <When at={agent.ephemeral.expires_at} />,
          }}
        />
      </Card>
      {instructions && (
        <Card title="Instructions">
          <Code label="the instructions" text={instructions} />
        </Card>
      )}
      <Card title="From an MCP client" lead="Call chat_with_agent with these arguments.">
        <Code label="the arguments" text={JSON.stringify({ agent_name: name, message: "Hello" })} />
      </Card>
    </AgentPage>
  );
};
