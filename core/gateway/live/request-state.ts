import { Failure } from "../../failure.ts";
import { digest } from "../../ids.ts";
import { sortedJson } from "../../json.ts";
import { seal, unseal } from "../../vault/seal.ts";
import type { RelayedCall } from "./call.ts";

/** How long a person has to answer, where no open call sets the limit. */
const ANSWER_WITHIN_MS = 60 * 60_000;

/** What a 2026 client's next round goes on with. */
export type RequestState =
  /** A 2026 server's own state. The server sees one credential for all callers, so it cannot tell whose that is. */
  | { kind: "theirs"; state: unknown }
  /** A call that is open in a session's object, stopped at a question. */
  | { kind: "held"; id: number; questionId: string }
  /** A 2025 server refused the call until the person has been to these elicitations' pages. */
  | { kind: "visit"; keys: string[] };

type Binding = Pick<RelayedCall, "context" | "server" | "request">;

function subjectOf({ context: { caller }, server, request: { params } }: Binding): string {
  const { name, uri, arguments: args = {} } = params;
  const parts = [caller.workspace.id, caller.id, server.registration.id, name, uri, args];
  return `request ${digest(sortedJson(parts))}`;
}

/** It opens only for the same caller, server, name and arguments, and only for an hour. */
export function sealState(call: Binding, state: RequestState): Promise<string> {
  const lifetime = Math.max(ANSWER_WITHIN_MS, call.server.registration.timeoutMs);
  return seal(call.context.platform.settings, subjectOf(call), { state, until: Date.now() + lifetime });
}

export async function openState(call: Binding, sealed: unknown): Promise<RequestState> {
  const { settings } = call.context.platform;
  const opened = await unseal<{ state: RequestState; until: number }>(
    settings,
    subjectOf(call),
    String(sealed),
  ).catch(() => undefined);
  if (opened && opened.until > Date.now()) return opened.state;
  throw new Failure(
    "invalid_request_state",
    "The requestState has expired, was altered, or belongs to another caller or request. Make the call again without it.",
  );
}
