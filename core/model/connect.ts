import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { LanguageModel } from "ai";
import { eq } from "drizzle-orm";
import type { ModelRuntime } from "../../schema/agents.ts";
import { credentials } from "../../schema/vault.ts";
import { baseUrlOf } from "../agents/runtime-settings.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { masked, maskOf } from "../upstream/mask.ts";
import { outbound } from "../upstream/outbound.ts";
import { type Attachment, attach } from "../vault/attach.ts";

const ANTHROPIC_ALIASES: Record<string, string> = {
  sonnet: "claude-sonnet-5-6",
  opus: "claude-opus-5-6",
  haiku: "claude-haiku-5-5",
};

/** A connection that fails this often in a row is taken to be down, rather than busy. */
const MAX_CONNECTION_FAILURES = 3;

export function modelIdOf({ provider, model }: ModelRuntime, chosen: string | null): string {
  const id = chosen ?? model;
  return provider === "anthropic" && Object.hasOwn(ANTHROPIC_ALIASES, id)
    ? (ANTHROPIC_ALIASES[id] as string)
    : id;
}

async function attachmentOf(
  { platform, store }: Context,
  runtime: ModelRuntime,
  url: string,
): Promise<Attachment> {
  const { credential: name, provider } = runtime;
  if (!name) return { headers: {}, query: {}, secrets: [] };
  const credential = await store.select(credentials, eq(credentials.name, name)).get();
  if (!credential)
    throw new Failure(
      "credential_unusable",
      `The model needs the credential "${name}", which no longer exists.`,
    );
  const template = provider === "anthropic" && credential.type === "bearer" ? "x-api-key: {token}" : null;
  return attach(platform, credential, new URL(url).origin, template);
}

/** The SDK never sees the API key: it is added on the way out, and masked on the way back. */
function fetchWith({ headers, query, secrets }: Attachment): typeof fetch {
  const mask = maskOf(secrets);
  let failures = 0;
  return async (input, init) => {
    const url = new URL(String(input));
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    const { "x-api-key": _placeholder, ...own } = Object.fromEntries(new Headers(init?.headers));
    const signal = init?.signal as AbortSignal;
    try {
      const response = await outbound(url.href, {
        method: "POST",
        headers: { ...own, ...headers },
        body: String(init?.body),
        signal,
      });
      const text = masked(await response.text(), mask);
      failures = 0;
      return new Response(text || null, response);
    } catch {
      signal.throwIfAborted();
      failures += 1;
      // The SDK backs off and tries again after a 502.
      if (failures < MAX_CONNECTION_FAILURES) return new Response(null, { status: 502 });
      throw new Failure("model_failed", `The model's API at ${url.origin} cannot be reached.`);
    }
  };
}

export async function connectModel(
  context: Context,
  runtime: ModelRuntime,
  id: string,
): Promise<LanguageModel> {
  const baseURL = baseUrlOf(runtime);
  if (!baseURL) {
    const binding = context.platform.ai;
    if (!binding) {
      throw new Failure(
        "model_failed",
        'Workers AI needs an [ai] binding named "AI" in wrangler.toml, or a base_url and a credential.',
      );
    }
    return (await import("workers-ai-provider")).createWorkersAI({ binding })(id);
  }
  const fetch = fetchWith(await attachmentOf(context, runtime, baseURL));
  if (runtime.provider !== "anthropic")
    return createOpenAICompatible({ name: runtime.provider, baseURL, fetch })(id);
  // People know Anthropic's address both with and without its version.
  return createAnthropic({ baseURL: baseURL.replace(/(\/v1)?\/*$/, "/v1"), apiKey: "added later", fetch })(
    id,
  );
}
