import { DurableObject } from "cloudflare:workers";
import { MEGABYTE } from "../core/bounded.ts";
import { Failure } from "../core/failure.ts";
import { isObject, nestsTooDeeply, TOO_DEEP } from "../core/json.ts";
import {
  type Asked,
  type Listener,
  linkLost,
  type RunnerLink,
  type RunnerRequest,
} from "../core/runners/link.ts";
import type { Dismissed, FromRunner, ToRunner } from "../core/runners/wire/messages.ts";
import { HOUR } from "../schema/time.ts";

const DISMISSED: Dismissed = 4000;
/** Well under the smallest limit that the platform has had for a frame, even at three bytes a character. */
const FRAME = 256 * 1024;
/** What a call to an object can carry, less a margin. */
const MAX_MESSAGE_BYTES = 30 * MEGABYTE;
/** A runner pings every 15 seconds. */
const SILENT_AFTER_MS = 50_000;
/** Ends a stream whose reader has gone without a word. */
const LONGEST_STREAM_MS = 2 * HOUR;

interface Pending {
  socket: WebSocket;
  runner: string;
  hear(event: unknown): void;
  resolve(output: unknown): void;
  reject(failure: Failure): void;
}

function send(socket: WebSocket, message: ToRunner): void {
  const text = JSON.stringify(message);
  if (text.length > FRAME) {
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += FRAME) socket.send(bytes.subarray(at, at + FRAME));
  }
  socket.send(text.length > FRAME ? "" : text);
}

function messageIn(text: string): FromRunner | undefined {
  try {
    const message: unknown = JSON.parse(text);
    return isObject(message) && !nestsTooDeeply(message) ? (message as FromRunner) : undefined;
  } catch {
    return undefined;
  }
}

export class Runner extends DurableObject implements Omit<RunnerLink, "fetch"> {
  readonly #pending = new Map<string, Pending>();
  #pieces: Uint8Array[] = [];
  #piecesBytes = 0;

  override fetch(): Response {
    this.#drop(DISMISSED, "Another runner has connected with this token.");
    const { 0: theirs, 1: ours } = new WebSocketPair();
    // The platform answers these itself, so a runner's heartbeat wakes nothing.
    this.ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    this.ctx.acceptWebSocket(ours);
    ours.serializeAttachment(Date.now());
    return new Response(null, { status: 101, webSocket: theirs });
  }

  #socket(): WebSocket | undefined {
    return this.ctx.getWebSockets().find((socket) => {
      if (socket.readyState !== WebSocket.OPEN) return false;
      const heardAt = this.ctx.getWebSocketAutoResponseTimestamp(socket) ?? socket.deserializeAttachment();
      return Date.now() - Number(heardAt) < SILENT_AFTER_MS;
    });
  }

  #drop(code: number, reason: string, sockets = this.ctx.getWebSockets()): void {
    for (const { socket, runner, reject } of this.#pending.values())
      if (sockets.includes(socket)) reject(linkLost(runner));
    for (const socket of sockets) if (socket.readyState !== WebSocket.CLOSED) socket.close(code, reason);
    if (!this.#socket()) this.#takePieces();
  }

  #takePieces(): string {
    this.#piecesBytes = 0;
    return Buffer.concat(this.#pieces.splice(0)).toString();
  }

  #abandon(id: string, failure: Failure): void {
    const pending = this.#pending.get(id);
    pending?.reject(failure);
    if (pending?.socket.readyState === WebSocket.OPEN) send(pending.socket, { id, cancel: true });
  }

  #limit(id: string, runner: string, ms: number): ReturnType<typeof setTimeout> {
    const message = `The runner "${runner}" did not answer within ${ms} ms.`;
    return setTimeout(() => this.#abandon(id, new Failure("timeout", message)), ms);
  }

  async isOnline(): Promise<boolean> {
    return this.#socket() !== undefined;
  }

  async ask({ id, call, input, runner, timeoutMs }: RunnerRequest): Promise<Asked> {
    const socket = this.#socket();
    if (!socket) {
      const advice = "Start it on its machine: patchbay runner.";
      throw new Failure("runner_offline", `The runner "${runner}" is not connected. ${advice}`);
    }
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const first = Promise.withResolvers<Asked>();
    const listener = Promise.withResolvers<Listener>();
    let timer = timeoutMs === null ? null : this.#limit(id, runner, timeoutMs);
    let heard = Promise.resolve();
    const replied = promise.finally(() => {
      if (timer) clearTimeout(timer);
      this.#pending.delete(id);
    });
    const follow = (given: Listener): Promise<unknown> => {
      listener.resolve(given);
      return replied.finally(() => heard);
    };
    const hear = (event: unknown): void => {
      timer ??= this.#limit(id, runner, LONGEST_STREAM_MS);
      heard = heard.then(async () => (await listener.promise)(event as never)).catch(() => this.cancel(id));
      first.resolve({ follow });
    };
    replied.then((output) => first.resolve({ output }), first.reject);
    this.#pending.set(id, { socket, runner, hear, resolve, reject });
    try {
      send(socket, { id, call, input });
    } catch {
      reject(linkLost(runner));
    }
    return first.promise;
  }

  async cancel(id: string): Promise<void> {
    this.#abandon(id, new Failure("cancelled", "The request to the runner was cancelled."));
  }

  async dismiss(reason: string): Promise<void> {
    this.#drop(DISMISSED, reason);
  }

  override webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): void {
    if (socket.readyState !== WebSocket.OPEN) return;
    if (this.#piecesBytes + Buffer.byteLength(frame) > MAX_MESSAGE_BYTES) {
      this.#drop(1009, `A message was over ${MAX_MESSAGE_BYTES / MEGABYTE} MB.`);
      return;
    }
    if (typeof frame !== "string") {
      this.#pieces.push(new Uint8Array(frame));
      this.#piecesBytes += frame.byteLength;
      return;
    }
    const text = frame || this.#takePieces();
    // Nobody waits for it, and its first pieces may have gone when the object slept.
    if (this.#pending.size === 0) return;
    const message = messageIn(text);
    if (!message) {
      this.#drop(1007, `A message is not JSON, or ${TOO_DEEP}.`);
      return;
    }
    const pending = this.#pending.get(message.id);
    if ("event" in message) pending?.hear(message.event);
    else if ("failure" in message)
      pending?.reject(new Failure(message.failure.code, message.failure.message));
    else pending?.resolve(message.output);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#drop(1000, "", [socket]);
  }

  override webSocketError(socket: WebSocket): void {
    this.#drop(1011, "", [socket]);
  }
}
