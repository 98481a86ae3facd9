import { isDeepStrictEqual } from "node:util";
import { and, eq, isNull } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../../schema/agents.ts";
import { living } from "../../agents/agent.ts";
import { agentDescriber } from "../../agents/describe.ts";
import { createAgent, setAgentSettings } from "../../agents/operations.ts";
import { adoptRuntime, baseUrlOf, keyUrlOf, runtimeOf } from "../../agents/runtime-settings.ts";
import { agentName, agentSettings } from "../../agents/settings.ts";
import { runOperation } from "../../calls/perform.ts";
import { deleteAgent } from "../../lifecycle/operations.ts";
import { checkCredential, prepareGrants } from "../references.ts";
import { section } from "../section.ts";

const { shape } = agentSettings;

export const agentSection = section({
  name: "agents",
  noun: "agent",
  key: "name",
  granting: ["grants"],
  entry: z.object({
    name: agentName,
    description: shape.description.default(null),
    instructions: shape.instructions.default(""),
    grants: shape.grants.default([]),
    runtime: shape.runtime.default(null),
    autonomy: shape.autonomy.default(Boolean(agents.autonomy.default)),
    max_parallel: shape.max_parallel.default(Number(agents.maxParallel.default)),
    timeout_seconds: shape.timeout_seconds.default(Number(agents.timeoutSeconds.default)),
    max_steps: shape.max_steps.default(Number(agents.maxSteps.default)),
    max_cost_usd: shape.max_cost_usd.default(null),
  }),
  async read(context) {
    const lasting = living(and(eq(agents.system, false), isNull(agents.expiresAt)));
    return (await context.store.select(agents, lasting)).map(await agentDescriber(context));
  },
  async prepare(outlook, agent, before) {
    const { context } = outlook;
    const { runtime } = agent;
    if (!before) await runtimeOf(context.store, agent);
    if (runtime && !isDeepStrictEqual(runtime, before?.runtime)) {
      const { guards } = adoptRuntime(context, runtime);
      const [name, url] = [
        runtime.credential,
        runtime.type === "model" ? baseUrlOf(runtime) : keyUrlOf(runtime),
      ];
      if (name && url) await checkCredential(outlook, { field: "runtime.credential", name, url, guards });
    }
    return { ...agent, grants: await prepareGrants(outlook, agent.grants, before?.grants) };
  },
  create: (context, agent) => runOperation(context, createAgent, agent),
  update: (context, { name }, changed) =>
    runOperation(context, setAgentSettings, { ...changed, agent_name: name }),
  remove: (context, name) => runOperation(context, deleteAgent, { name }),
});
