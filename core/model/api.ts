import { eq } from "drizzle-orm";
import type { ModelRuntime } from "../../schema/agents.ts";
import { credentials } from "../../schema/vault.ts";
import { baseUrlOf } from "../agents/runtime-settings.ts";
import type { Context } from "../calls/context.ts";
import { Failure } from "../failure.ts";
import { digest } from "../ids.ts";
import type { Platform } from "../platform.ts";
import { type Mask, maskOf } from "../upstream/mask.ts";
import { type OutboundRequest, outbound } from "../upstream/outbound.ts";
import { type Attachment, attach } from "../vault/attach.ts";

type Workspace = Pick<Context, "platform" | "store">;

/** A model's HTTP API, with its key. */
export interface ModelApi {
  url: string;
  /** Equal for two that have the same address and key. */
  identity: string;
  /** Finds the key in a reply. */
  mask: Mask | undefined;
  send(url: string, request: OutboundRequest): Promise<Response>;
}

export async function attachmentOf(
  { platform, store }: Workspace,
  runtime: Pick<ModelRuntime, "provider" | "credential">,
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

/** Workers AI without an address has none: it is reached through `aiBinding`. */
export async function openApi(workspace: Workspace, runtime: ModelRuntime): Promise<ModelApi | undefined> {
  const base = baseUrlOf(runtime)?.replace(/\/+$/, "");
  if (!base) return undefined;
  const { headers, query, secrets } = await attachmentOf(workspace, runtime, base);
  return {
    // People know Anthropic's address both with and without its version.
    url: runtime.provider === "anthropic" ? base.replace(/(\/v1)?$/, "/v1") : base,
    identity: digest(JSON.stringify([base, headers, query])),
    mask: maskOf(secrets),
    send(target, request) {
      const url = new URL(target);
      for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
      return outbound(url.href, { ...request, headers: { ...request.headers, ...headers } });
    },
  };
}

export function aiBinding({ ai }: Platform): Ai {
  if (ai) return ai;
  throw new Failure(
    "model_failed",
    'Workers AI needs an [ai] binding named "AI" in wrangler.toml, or a base_url and a credential.',
  );
}

export function unreachable({ url }: ModelApi): Failure {
  return new Failure("model_failed", `The model's API at ${new URL(url).origin} cannot be reached.`);
}
