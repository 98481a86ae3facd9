import { eq } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import type { Agent } from "../agents/agent.ts";
import { agentKeyView, describeKey, regenerateKey, removeKey } from "../agents/key-operations.ts";
import { managedAgent } from "../agents/reach.ts";
import { oneAgent } from "../agents/settings.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { done } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import { describeMcpUrl } from "../instance/operations.ts";
import { KEYLESS_PATH } from "../protocol/paths.ts";
import { offersKeyless } from "../sign-in/methods.ts";
import { invocableSkills } from "../skills/installed.ts";

const allowList = z
  .array(z.string().max(200))
  .max(500)
  .nullable()
  .describe("Null means every user-invocable skill");
const clientConfig = z.object({ mcpServers: z.record(z.string(), z.unknown()) });

const connectorView = z.object({
  agent_name: z.string(),
  enabled: z.boolean(),
  exposed_playbooks: allowList,
  skills: z
    .array(z.object({ name: z.string(), description: z.string() }))
    .describe("Those that can be playbooks"),
  key: agentKeyView,
  config: clientConfig.describe("For a client's .mcp.json, with a placeholder for the key"),
  keyless_config: clientConfig.nullable().describe("Null without MCP_INLINE_AUTH_ENABLED"),
});

/** Clients take only letters, digits, hyphens and underscores in a server's name. */
function configOf({ name }: Agent, url: string, key?: string): z.input<typeof clientConfig> {
  const server = { type: "http", url, ...(key && { headers: { Authorization: `Bearer ${key}` } }) };
  return { mcpServers: { [`patchbay-${name.replaceAll(".", "-")}`]: server } };
}

async function describeConnector(context: Context, agent: Agent): Promise<z.input<typeof connectorView>> {
  const [{ url }, skills, key] = await Promise.all([
    describeMcpUrl(context),
    invocableSkills(context.store, agent.id),
    describeKey(context, agent, "connector"),
  ]);
  const keylessUrl = url.replace(/\/mcp$/, KEYLESS_PATH);
  return {
    agent_name: agent.name,
    enabled: agent.connector,
    exposed_playbooks: agent.playbooks,
    skills: skills.map(({ name, description }) => ({ name, description })),
    key,
    config: configOf(agent, url, "<connector key>"),
    keyless_config: offersKeyless(context.platform.settings) ? configOf(agent, keylessUrl) : null,
  };
}

export const getConnector = operation({
  name: "get_connector",
  description: "Describe an agent's connector, with the configuration for clients. Never the key.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/connector",
  input: oneAgent,
  output: connectorView,
  target: managedAgent,
  handler: (context, _input, agent) => describeConnector(context, agent),
});

export const setConnector = operation({
  name: "set_connector",
  description:
    "Turn an agent's connector on or off, or choose its playbooks. The next call follows the change.",
  access: "member",
  group: "write",
  route: "PUT /api/agents/:agent_name/connector",
  input: oneAgent.extend({ enabled: z.boolean().optional(), exposed_playbooks: allowList.optional() }),
  output: connectorView,
  target: managedAgent,
  async handler(context, { agent_name, ...details }, agent) {
    const { store } = context;
    const { enabled: connector, exposed_playbooks: playbooks } = details;
    if (connector === undefined && playbooks === undefined)
      throw new Failure("invalid_input", 'Give "enabled", "exposed_playbooks" or both.');
    const skills = await invocableSkills(store, agent.id);
    const unknown = playbooks?.find((listed) => !skills.some(({ name }) => name === listed));
    if (unknown !== undefined)
      throw invalidField("exposed_playbooks", `The agent has no user-invocable skill '${unknown}'`);
    const [[saved = agent]] = await commit(context, {
      writes: [store.update(agents, eq(agents.id, agent.id), { connector, playbooks }).returning()],
      event: { action: "connector.edited", target: agent_name, details },
    });
    return describeConnector(context, saved);
  },
});

export const regenerateConnectorKey = operation({
  name: "regenerate_connector_key",
  description:
    "Make the key that has this agent's playbooks and nothing else. It is shown this once, and ends the one before.",
  access: "member",
  group: "write",
  route: "POST /api/agents/:agent_name/connector/key",
  creates: true,
  input: oneAgent,
  output: agentKeyView.extend({ api_key: z.string(), config: clientConfig }),
  target: managedAgent,
  async handler(context, _input, agent) {
    const { url } = await describeMcpUrl(context);
    const key = await regenerateKey(context, agent, "connector");
    return { ...key, config: configOf(agent, url, key.api_key) };
  },
});

export const revokeConnectorKey = operation({
  name: "revoke_connector_key",
  description: "End an agent's connector key.",
  access: "member",
  group: "write",
  route: "DELETE /api/agents/:agent_name/connector/key",
  input: oneAgent,
  output: done,
  target: managedAgent,
  handler: (context, _input, agent) => removeKey(context, agent, "connector"),
});

export const connectorOperations = [getConnector, setConnector, regenerateConnectorKey, revokeConnectorKey];
