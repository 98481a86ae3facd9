import { eq } from "drizzle-orm";
import { z } from "zod";
import { preferences } from "../../schema/access.ts";
import { commit } from "../calls/commit.ts";
import { DONE, done } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { adoptRuntime, DEFAULT_MODEL, defaultModel, modelRuntime } from "./runtime-settings.ts";

const isDefaultModel = eq(preferences.name, DEFAULT_MODEL);
const defaultModelView = z.object({ runtime: modelRuntime.nullable() });

export const getDefaultModel = operation({
  name: "get_default_model",
  description: "Read the model of the agents that have no runtime of their own.",
  access: "admin",
  group: "read",
  route: "GET /api/settings/default-model",
  input: z.object({}),
  output: defaultModelView,
  handler: async ({ store }) => ({ runtime: await defaultModel(store) }),
});

export const setDefaultModel = operation({
  name: "set_default_model",
  description:
    "Set the model of the agents that have no runtime of their own. Every member's agents can then use it.",
  access: "admin",
  group: "write",
  route: "PUT /api/settings/default-model",
  input: modelRuntime,
  output: defaultModelView,
  async handler(context, runtime) {
    const { store } = context;
    const { guards, writes } = adoptRuntime(context, runtime);
    const row = { name: DEFAULT_MODEL, value: JSON.stringify(runtime) };
    await commit(context, {
      guards,
      writes: [store.delete(preferences, isDefaultModel), store.insert(preferences, row), ...writes],
      event: { action: "default_model.set", target: runtime.model, details: { provider: runtime.provider } },
    });
    return { runtime };
  },
});

export const clearDefaultModel = operation({
  name: "clear_default_model",
  description: "Leave the workspace without a default model.",
  access: "admin",
  group: "write",
  route: "DELETE /api/settings/default-model",
  input: z.object({}),
  output: done,
  async handler(context) {
    await commit(context, {
      writes: [context.store.delete(preferences, isDefaultModel)],
      event: { action: "default_model.cleared", target: context.caller.workspace.name },
    });
    return DONE;
  },
});

export const defaultModelOperations = [getDefaultModel, setDefaultModel, clearDefaultModel];
