import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { LanguageModel } from "ai";
import QuickLRU from "quick-lru";
import type { ModelRuntime } from "../../schema/agents.ts";
import { readAtMost } from "../bounded.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { masked } from "../upstream/mask.ts";
import { aiBinding, type ModelApi, openApi, unreachable } from "./api.ts";

/** The newest of each family that the price list knows, without which there would be no cost and no cost limit. */
const ANTHROPIC_ALIASES = new Map([
  ["sonnet", "claude-sonnet-5-5"],
  ["opus", "claude-opus-5-5"],
  ["haiku", "claude-haiku-5-5"],
]);

/** A connection that fails this often in a row is taken to be down, rather than busy. */
const MAX_CONNECTION_FAILURES = 3;
/** A step has to fit one value of the journal. */
const MAX_REPLY_BYTES = 1_000_000;

/** The SDK builds its schemas anew for each of these. */
const models = new QuickLRU<string, LanguageModel>({ maxSize: 200 });
/** How many attempts at a request have failed to connect, by the signal that they share. */
const connectionFailures = new WeakMap<AbortSignal, number>();

export function modelIdOf({ provider, model }: ModelRuntime, chosen: string | null): string {
  const id = chosen ?? model;
  if (provider !== "anthropic") return id;
  // A suffix such as "[1m]" is a word to Claude Code, which the API does not know.
  const bare = id.replace(/\[\w+\]$/, "");
  return ANTHROPIC_ALIASES.get(bare.toLowerCase()) ?? bare;
}

async function textOf({ body }: Response): Promise<string> {
  const text = await readAtMost(body, MAX_REPLY_BYTES);
  if (text !== undefined) return text;
  throw new Failure("model_failed", "The model's reply is over the limit of 1 MB.");
}

/** The SDK never sees the API key: it is added on the way out, and masked on the way back. */
function fetchFrom(api: ModelApi): typeof fetch {
  return async (input, init) => {
    const { "x-api-key": _placeholder, ...headers } = Object.fromEntries(new Headers(init?.headers));
    const signal = init?.signal as AbortSignal;
    try {
      const response = await api.send(String(input), {
        method: "POST",
        headers,
        body: String(init?.body),
        signal,
      });
      const text = masked(await textOf(response), api.mask);
      connectionFailures.delete(signal);
      return new Response(text || null, response);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Failure) throw error;
      const failures = (connectionFailures.get(signal) ?? 0) + 1;
      connectionFailures.set(signal, failures);
      // The SDK backs off and tries again after a 502.
      if (failures < MAX_CONNECTION_FAILURES) return new Response(null, { status: 502 });
      throw unreachable(api);
    }
  };
}

export async function connectModel(
  context: Context,
  runtime: ModelRuntime,
  id: string,
): Promise<LanguageModel> {
  const api = await openApi(context, runtime);
  if (!api) {
    const { createWorkersAI } = await import("workers-ai-provider");
    return createWorkersAI({ binding: aiBinding(context.platform) })(id);
  }
  const connection = { baseURL: api.url, fetch: fetchFrom(api) };
  const key = `${runtime.provider} ${id} ${api.identity}`;
  const model =
    models.get(key) ??
    (runtime.provider === "anthropic"
      ? createAnthropic({ ...connection, apiKey: "added later" })(id)
      : createOpenAICompatible({ ...connection, name: runtime.provider })(id));
  models.set(key, model);
  return model;
}
