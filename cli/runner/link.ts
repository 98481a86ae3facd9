import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import type { Dismissed, FromRunner, ToRunner } from "../../core/runners/wire/messages.ts";
import { Failure } from "../failure.ts";
import { type Handler, Refusal } from "./ability.ts";
import type { Machine } from "./machine.ts";

const DISMISSED: Dismissed = 4000;
const FRAME = 256 * 1024;
/** The server closes the link on a message that is much larger. */
const MAX_MESSAGE_BYTES = 28 * 1024 * 1024;
const PING_MS = 15_000;
const RETRY_MS = { first: 250, most: 15_000 };

type Handlers = Map<string, Handler<never, unknown, unknown>>;

function send(socket: WebSocket, message: FromRunner): void {
  const text = JSON.stringify(message);
  if (text.length > FRAME) {
    const bytes = Buffer.from(text);
    if (bytes.length > MAX_MESSAGE_BYTES)
      throw new Refusal("too_large", "The answer is over the 28 MB that a runner can send at once.");
    for (let at = 0; at < bytes.length; at += FRAME) socket.send(bytes.subarray(at, at + FRAME));
  }
  socket.send(text.length > FRAME ? "" : text);
}

/** Answers the server's requests, all at once, until the socket closes. */
function answerRequests(socket: WebSocket, handlers: Handlers): void {
  const open = new Map<string, AbortController>();
  const pieces: Buffer[] = [];

  async function answer(id: string, call: string, input: unknown): Promise<void> {
    const controller = new AbortController();
    open.set(id, controller);
    try {
      const handler = handlers.get(call);
      if (!handler) {
        const [ability] = call.split(".");
        throw new Refusal("runner_lacks_ability", `The runner's config file does not turn on "${ability}".`);
      }
      const emit = (event: unknown): void => send(socket, { id, event });
      send(socket, { id, output: await handler(input as never, { signal: controller.signal, emit }) });
    } catch (error) {
      const code = error instanceof Refusal ? error.code : "runner_failed";
      send(socket, { id, failure: { code, message: (error as Error).message } });
    } finally {
      open.delete(id);
    }
  }

  socket.on("message", (frame: Buffer, isBinary) => {
    if (isBinary) return void pieces.push(frame);
    const text = String(frame.length > 0 ? frame : Buffer.concat(pieces.splice(0)));
    if (text === "pong") return;
    const message: ToRunner = JSON.parse(text);
    if ("cancel" in message) open.get(message.id)?.abort();
    else void answer(message.id, message.call, message.input);
  });
  socket.on("close", () => {
    for (const controller of open.values()) controller.abort();
  });
}

/** A connection that a proxy has dropped in silence shows only by not answering. */
function keepAlive(socket: WebSocket): void {
  let heard = true;
  const timer = setInterval(() => {
    if (heard) socket.send("ping");
    else socket.terminate();
    heard = false;
  }, PING_MS);
  socket.on("message", () => (heard = true)).on("close", () => clearInterval(timer));
}

/** Holds one connection to its end, and says why it ended. It throws if trying again is of no use. */
function connect({ url, token }: Machine["server"], onOpen: (socket: WebSocket) => void): Promise<string> {
  const socket = new WebSocket(new URL("/runner/link", url), {
    headers: { authorization: `Bearer ${token}` },
    handshakeTimeout: PING_MS,
    perMessageDeflate: false,
  });
  return new Promise((resolve, reject) => {
    socket.on("open", () => onOpen(socket));
    socket.on("unexpected-response", (_request, { statusCode }) => {
      if (statusCode === 401) reject(new Failure(`${url} does not accept this runner token.`));
      resolve(`HTTP ${statusCode}`);
      socket.terminate();
    });
    socket.on("error", (error: NodeJS.ErrnoException) => resolve(error.message || `${error.code}`));
    socket.on("close", (code, reason) =>
      code === DISMISSED
        ? reject(new Failure(String(reason)))
        : resolve(`closed with code ${code} ${reason}`.trim()),
    );
  });
}

/** Stays connected until the server sends the runner away. */
export async function stayLinked(server: Machine["server"], handlers: Handlers): Promise<never> {
  for (let waitMs = RETRY_MS.first; ; waitMs = Math.min(waitMs * 2, RETRY_MS.most)) {
    const reason = await connect(server, (socket) => {
      waitMs = RETRY_MS.first;
      keepAlive(socket);
      answerRequests(socket, handlers);
      console.log(`Connected to ${server.url}`);
    });
    console.error(`No connection to ${server.url} (${reason}). Trying again.`);
    // Runners that were cut off together do not all return at once.
    await sleep(waitMs * (0.5 + Math.random() / 2));
  }
}
