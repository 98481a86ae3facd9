import { Failure } from "../failure.ts";
import type { Platform } from "../platform.ts";

/** Carries messages between isolates. Its subscribers hold hibernating WebSockets, so waiting keeps nothing awake. */
export interface Switchboard {
  fetch(url: string, init: RequestInit): Promise<Response>;
  /** Says whether anybody heard. With `hold`, a message that nobody hears is kept a few seconds for the topic's next subscriber. */
  publish(topic: string, message: string, hold?: boolean): Promise<boolean>;
  /** Keeps a value, or with undefined forgets it. A switchboard that goes unused for a week forgets them all. */
  remember(key: string, value: string | undefined): Promise<void>;
  recall(prefix: string): Promise<[key: string, value: string][]>;
}

export const CHANGES = "changes";

/** Tells of changes to a workspace's callers and directory, or with null, of those to every workspace's. */
export function changeBoard(platform: Platform, workspaceId: string | null): Switchboard {
  return platform.switchboard(`changes ${workspaceId}`);
}

/**
 * Hears a topic until the signal aborts. Nothing that is published after this has returned is missed, unless
 * `onLost` is called: a deploy restarts the switchboard.
 */
export async function subscribe(
  board: Switchboard,
  topic: string,
  signal: AbortSignal,
  hear: (message: string) => void,
  onLost?: (failure: Failure) => void,
): Promise<void> {
  const lost = () => new Failure("unavailable", "Patchbay lost a connection of its own. Try again.");
  const { webSocket } = await board.fetch(`https://switchboard/?${new URLSearchParams({ topic })}`, {
    headers: { upgrade: "websocket" },
  });
  if (!webSocket) throw lost();
  const report = () => signal.aborted || onLost?.(lost());
  webSocket.addEventListener("message", ({ data }) => signal.aborted || hear(String(data)));
  webSocket.addEventListener("close", report);
  webSocket.addEventListener("error", report);
  webSocket.accept();
  if (signal.aborted) webSocket.close(1000);
  else signal.addEventListener("abort", () => webSocket.close(1000));
}
