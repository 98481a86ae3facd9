import type { Switchboard } from "../calls/switchboard.ts";
import type { FailureCode } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import type { Link, Upstream } from "./upstream.ts";

/** What a session is opened with. */
export interface Terms {
  capabilities: JsonObject;
  /** Whether the server speaks HTTP+SSE. */
  sse: boolean;
  /** The server is asked for log messages from this level up, unless it already sends more. */
  logLevel?: string;
}

/** Messages cross to and from the object as JSON text, since a clone would lose the digits of long numbers. */
export interface HeldRequest {
  id: number;
  /** The method and params. */
  message: string;
  defaults: JsonObject | undefined;
  timeoutMs: number;
  /** Whether a large result may come in parts. */
  inParts: boolean;
}

/** The next thing that happened in a held call. An answer or a failure is the last. */
export type Step =
  | { heard: string }
  | { part: string }
  | { answer: string }
  | { failure: { code: FailureCode; message: string; fields?: Record<string, string> } };

/** An open stream keeps a session's object awake, so it is closed this long after the last call. */
export const LINGER_MS = 15_000;

/** The topic of notifications that belong to no call. */
export const UNSOLICITED = "unsolicited";
/** Sent on that topic when the session's stream is free to be opened, or the session is a new one. */
export const RECONNECT = "reconnect";

/**
 * The one place, across all isolates, that knows a caller's session with a 2025 server. It also holds the calls that
 * need more than their own HTTP response: those that may be asked questions, and all calls over HTTP+SSE.
 */
export interface SessionKeeper extends Switchboard {
  /**
   * Returns the session, making one if there is none or if it is still the `expired` one. Calls that find it expired
   * together therefore share one handshake.
   */
  link(upstream: Upstream, terms: Terms, expired?: Link): Promise<Link>;
  /**
   * Reads the session's stream for the next `LINGER_MS`, and refuses the questions on it that no held call can take.
   * Returns false if the server has no such stream.
   */
  attend(upstream: Upstream, link: Link): Promise<boolean>;
  begin(upstream: Upstream, link: Link, request: HeldRequest): Promise<Step>;
  next(id: number): Promise<Step>;
  /** The question that a call has stopped at, if it is the one named. Once it is `answered` it is given no more. */
  question(id: number, questionId: string, answered: boolean): Promise<string | undefined>;
  cancel(id: number, reason: string): Promise<void>;
  /** Takes a message from whoever else has the session's stream open. */
  overheard(upstream: Upstream, link: Link, message: string): Promise<void>;
}
