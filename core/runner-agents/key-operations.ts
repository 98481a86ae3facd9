import { agentKeys } from "../../schema/agents.ts";
import { keyOf } from "../agents/key-operations.ts";
import { managedAgent } from "../agents/reach.ts";
import { oneAgent } from "../agents/settings.ts";
import { commit } from "../calls/commit.ts";
import { operation } from "../calls/operation.ts";
import { Failure } from "../failure.ts";
import { repairKey } from "./held-key.ts";
import { describeHealth, healthView, isRotatable, verdictView, verifyKey } from "./key-health.ts";

const forItsOwner = { access: "member", browserOnly: true, input: oneAgent, target: managedAgent } as const;

export const getKeyHealth = operation({
  ...forItsOwner,
  name: "get_agent_key_health",
  description: "Say how the key that a runner holds for an agent stands. Never the secret.",
  group: "read",
  route: "GET /api/agents/:agent_name/mcp-key",
  output: healthView,
  handler: (context, _input, agent) => describeHealth(context, agent),
});

export const verifyHeldKey = operation({
  ...forItsOwner,
  name: "verify_held_key",
  description: "Compare an agent's key with what its runner and its working folder really hold.",
  group: "read",
  route: "POST /api/agents/:agent_name/mcp-key/verify",
  output: verdictView,
  handler: (context, _input, agent) => verifyKey(context, agent),
});

export const regenerateHeldKey = operation({
  ...forItsOwner,
  name: "regenerate_held_key",
  description:
    "End the key that a runner holds for an agent, and give the runner another. Executions under way go on.",
  group: "write",
  route: "POST /api/agents/:agent_name/mcp-key/regenerate",
  output: healthView,
  async handler(context, { agent_name }, agent) {
    if (!isRotatable(agent)) {
      const reason =
        "Only an agent on a runner has such a key, and not the system agent or an ephemeral one.";
      throw new Failure("conflict", `The key of '${agent_name}' cannot be regenerated. ${reason}`);
    }
    // The old key ends even if the runner is away, since that is when it may be in the wrong hands.
    await commit(context, {
      writes: [context.store.delete(agentKeys, keyOf(agent, "runner"))],
      event: { action: "runner_key.regenerated", target: agent_name },
    });
    await repairKey(context, agent);
    return describeHealth(context, agent);
  },
});

export const keyHealthOperations = [getKeyHealth, verifyHeldKey, regenerateHeldKey];
