import QuickLRU from "quick-lru";
import { asObject, isObject, type JsonObject } from "../json.ts";
import type { RpcRequest } from "../protocol/envelope.ts";
import { META } from "../protocol/revisions.ts";
import type { ClientProfile } from "./request.ts";

const MAX_NAME_LENGTH = 100;
const SESSION_ID = /^[\da-f-]{36}\.([\w-]{1,1000})$/;

/** The capabilities that are relayed, and the features of each. */
const RELAYED = { elicitation: ["form", "url"], sampling: ["context", "tools"], roots: [] };

const sessions = new QuickLRU<string, ClientProfile>({ maxSize: 2000 });

function profileOf(info: unknown, declared: unknown): ClientProfile {
  const { name, version } = asObject(info);
  const capabilities: JsonObject = {};
  for (const [capability, features] of Object.entries(RELAYED)) {
    const given = asObject(declared)[capability];
    if (!isObject(given)) continue;
    capabilities[capability] = Object.fromEntries(
      features.filter((feature) => feature in given).map((feature) => [feature, {}]),
    );
  }
  const label = [name, version].filter((part) => typeof part === "string").join(" ");
  return { name: label.slice(0, MAX_NAME_LENGTH).toWellFormed() || null, capabilities };
}

export function handshakeProfile({ params }: RpcRequest): ClientProfile {
  return profileOf(params.clientInfo, params.capabilities);
}

/**
 * A 2025 client says what it is only once, in `initialize`. The session id carries that, so that no isolate has to
 * remember it. It is no credential: each request is authenticated by itself.
 */
export function newSessionId(request: RpcRequest): string {
  const profile = handshakeProfile(request);
  return `${crypto.randomUUID()}.${Buffer.from(JSON.stringify(profile)).toString("base64url")}`;
}

/** Undefined for an id that Patchbay did not make. */
export function sessionProfile(sessionId: string): ClientProfile | undefined {
  const known = sessions.get(sessionId);
  if (known) return known;
  try {
    const encoded = SESSION_ID.exec(sessionId)?.[1] ?? "";
    const { name, capabilities } = JSON.parse(Buffer.from(encoded, "base64url").toString());
    const profile = profileOf({ name }, capabilities);
    sessions.set(sessionId, profile);
    return profile;
  } catch {
    return undefined;
  }
}

/** What a 2026 request says of its client. A 2025 request without a session says nothing. */
export function requestProfile({ params }: RpcRequest): ClientProfile {
  const meta = asObject(params._meta);
  return profileOf(meta[META.clientInfo], meta[META.capabilities]);
}
