import { eq } from "drizzle-orm";
import { z } from "zod";
import { preferences } from "../../schema/access.ts";
import { type ModelRuntime, PROVIDERS, type RuntimeSettings } from "../../schema/agents.ts";
import { ranksAtLeast } from "../calls/caller.ts";
import type { Context } from "../calls/context.ts";
import { httpUrl } from "../calls/fields.ts";
import { Failure, invalidField } from "../failure.ts";
import { checkAddress } from "../registry/registration-operations.ts";
import type { Query } from "../storage/database.ts";
import type { Guard } from "../storage/guard.ts";
import type { Store } from "../storage/store.ts";
import { binding } from "../vault/attach.ts";
import { credentialName } from "../vault/operations.ts";
import type { Agent } from "./agent.ts";

export const DEFAULT_MODEL = "default_model";
const ANTHROPIC_URL = "https://api.anthropic.com/v1";
/** A runner puts the id on a command line, so nothing that a shell or an option parser would act on can pass. */
const MODEL_ID = /^[@A-Za-z0-9][\w.:/@-]{0,199}(\[\w{1,8}\])?$/;

export const modelChoice = z
  .string()
  .optional()
  .describe('A model id, or "sonnet", "opus" or "haiku". Blank means the agent\'s own');

export function checkModel(id: string | null | undefined, field = "model"): string | null {
  if (!id?.trim()) return null;
  if (MODEL_ID.test(id)) return id;
  throw invalidField(
    field,
    'This is not a model id. Give one such as "sonnet" or "claude-sonnet-4-6"',
    "invalid_model",
  );
}

export const modelRuntime = z.strictObject({
  type: z.literal("model").default("model"),
  provider: z.enum(PROVIDERS),
  model: z.string().min(1),
  base_url: httpUrl.optional().describe("Up to and including /v1. Needed for openai-compatible"),
  credential: credentialName.optional().describe("The API key, by its name in the vault"),
  context_tokens: z.int().min(1000).optional().describe("The model's window, if Patchbay does not know it"),
  prices: z
    .strictObject({ input: z.number().min(0), output: z.number().min(0) })
    .optional()
    .describe("US dollars for a million tokens, if Patchbay does not know them"),
});

/** Where the model's API is. Workers AI without an address means the `AI` binding. */
export function baseUrlOf({ provider, base_url }: ModelRuntime): string | undefined {
  return base_url ?? (provider === "anthropic" ? ANTHROPIC_URL : undefined);
}

/** Checks that the caller may set this runtime, and returns what the change must do to bind its credential. */
export function adoptRuntime(
  context: Context,
  runtime: RuntimeSettings | null | undefined,
): { guards: Guard[]; writes: Query[] } {
  if (!runtime) return { guards: [], writes: [] };
  const { provider, credential: name } = runtime;
  const url = baseUrlOf(runtime);
  checkModel(runtime.model, "runtime.model");
  if (!url && (provider === "openai-compatible" || name)) throw invalidField("runtime.base_url", "Required");
  if (url) checkAddress(context, url);
  if ((name || !url) && !ranksAtLeast(context.caller.role, "admin")) {
    const reason =
      "Only an admin may give an agent a credential or Workers AI. Leave `runtime` out to use the default model.";
    throw new Failure("access_denied", reason);
  }
  if (!name || !url) return { guards: [], writes: [] };
  const { guards, write } = binding(context.store, {
    name,
    origin: new URL(url).origin,
    template: null,
    required: true,
  });
  return { guards, writes: [write] };
}

export async function defaultModel(store: Store): Promise<ModelRuntime | null> {
  const row = await store.select(preferences, eq(preferences.name, DEFAULT_MODEL)).get();
  return row ? JSON.parse(row.value) : null;
}

export async function runtimeOf(
  store: Store,
  agent: Pick<Agent, "name" | "runtime">,
): Promise<RuntimeSettings> {
  const runtime = agent.runtime ?? (await defaultModel(store));
  if (runtime) return runtime;
  throw new Failure(
    "conflict",
    `The agent '${agent.name}' has no model. Give it a "runtime", or have an admin set the workspace's default: PUT /api/settings/default-model.`,
  );
}
