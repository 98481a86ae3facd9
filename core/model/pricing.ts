import { calcPrice } from "@pydantic/genai-prices";
import type { LanguageModelUsage } from "ai";
import QuickLRU from "quick-lru";
import type { ModelRuntime } from "../../schema/agents.ts";
import { baseUrlOf } from "../agents/runtime-settings.ts";
import { modelIdOf } from "./connect.ts";

/** For a model that is not in the price list. Few current ones have less. */
const ASSUMED_WINDOW = 32_000;
const CLAUDE_WINDOW = 200_000;
const MILLION = 1_000_000;

/** Looks the model up in the bundled price list, under its provider where the address tells which that is. */
function listed(
  runtime: ModelRuntime,
  id: string,
  usage: Parameters<typeof calcPrice>[0],
): ReturnType<typeof calcPrice> {
  return calcPrice(
    usage,
    id,
    runtime.provider === "anthropic" ? { providerId: "anthropic" } : { providerApiUrl: baseUrlOf(runtime) },
  );
}

type Entry = NonNullable<ReturnType<typeof calcPrice>>["model"];

const entries = new QuickLRU<string, Entry | undefined>({ maxSize: 200 });

/** The list's entry for a model. It is kept, because a miss tries every pattern in the list. */
function entryOf(runtime: ModelRuntime, id: string): Entry | undefined {
  const key = `${runtime.provider} ${baseUrlOf(runtime)} ${id}`;
  if (!entries.has(key)) entries.set(key, listed(runtime, id, {})?.model);
  return entries.get(key);
}

/** A runtime's own figures describe its own model. For one that a caller chose instead, they are the last resort. */
function figure(
  runtime: ModelRuntime,
  id: string,
  own: number | undefined,
  known: () => number | undefined,
): number | undefined {
  return id === modelIdOf(runtime, null) ? (own ?? known()) : (known() ?? own);
}

export function windowOf(runtime: ModelRuntime, id: string): number {
  const known = () => entryOf(runtime, id)?.context_window;
  return (
    figure(runtime, id, runtime.context_tokens, known) ??
    (id.startsWith("claude-") ? CLAUDE_WINDOW : ASSUMED_WINDOW)
  );
}

export function isPriced(runtime: ModelRuntime, id: string): boolean {
  return Boolean(runtime.prices ?? entryOf(runtime, id));
}

type Tokens = Pick<LanguageModelUsage, "inputTokens" | "outputTokens"> & {
  inputTokenDetails: Partial<LanguageModelUsage["inputTokenDetails"]>;
};

/** In US dollars, or null if the model's prices are unknown. */
export function costOf(runtime: ModelRuntime, id: string, usage: Tokens): number | null {
  const { inputTokens = 0, outputTokens = 0, inputTokenDetails } = usage;
  const { prices } = runtime;
  const own = prices && (inputTokens * prices.input + outputTokens * prices.output) / MILLION;
  const tokens = {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cache_read_tokens: inputTokenDetails.cacheReadTokens ?? 0,
    cache_write_tokens: inputTokenDetails.cacheWriteTokens ?? 0,
  };
  return (
    figure(runtime, id, own, () => entryOf(runtime, id) && listed(runtime, id, tokens)?.total_price) ?? null
  );
}
