import type { ModelRuntime } from "../../schema/agents.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { aiBinding, openApi, unreachable } from "./api.ts";

const TIMEOUT_MS = 5000;

/** Throws unless the model's API answers and takes its key. It asks for the list of models, which costs no tokens. */
export async function probeModel(
  workspace: Pick<Context, "platform" | "store">,
  runtime: ModelRuntime,
): Promise<void> {
  const api = await openApi(workspace, runtime);
  if (!api) return void aiBinding(workspace.platform);
  const headers: Record<string, string> =
    runtime.provider === "anthropic" ? { "anthropic-version": "2023-06-01" } : {};
  const { status, body } = await api
    .send(`${api.url}/models`, { method: "GET", headers, signal: AbortSignal.timeout(TIMEOUT_MS) })
    .catch(() => Promise.reject(unreachable(api)));
  await body?.cancel();
  // Not every API has that list, and a key may be limited to inference, so other refusals prove nothing.
  if (status === 401) throw new Failure("model_failed", "The model's API refuses its key (HTTP 401).");
  if (status >= 500 && status !== 501)
    throw new Failure("model_failed", `The model's API is failing (HTTP ${status}).`);
}
