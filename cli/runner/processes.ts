import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pidtree from "pidtree";
import { Refusal } from "./ability.ts";

/** How long a process gets to end by itself before it is killed. */
const GRACE_MS = 2000;

export interface Exit {
  code: number | null;
  signal: string | null;
}

export interface Tree {
  child: ChildProcessWithoutNullStreams;
  /** Settles once the process has ended and its output has been read. What it left in its group ends with it. */
  exited: Promise<Exit>;
  /** Ends the process and all its descendants: SIGTERM, then SIGKILL. */
  end(): Promise<Exit>;
}

export interface TreeOptions {
  cwd: string;
  /** Its whole environment. */
  env: Record<string, string>;
  /** Ends the tree when it aborts. */
  signal?: AbortSignal;
}

const living = new Set<Tree>();

function signalAll(ids: number[], signal: NodeJS.Signals): void {
  for (const id of ids) {
    try {
      process.kill(id, signal);
    } catch {
      // It has already gone.
    }
  }
}

/** Starts a program, without a shell, in a process group of its own. The caller must read both its outputs. */
export async function spawnTree(command: string, args: string[], options: TreeOptions): Promise<Tree> {
  const { cwd, env, signal } = options;
  signal?.throwIfAborted();
  const child = spawn(command, args, { cwd, env, detached: true });
  await once(child, "spawn").catch((error: NodeJS.ErrnoException) => {
    throw new Refusal("runner_failed", `The runner could not start "${command}" in ${cwd} (${error.code}).`);
  });
  const pid = child.pid as number;
  // A process may end without reading its input.
  child.stdin.on("error", () => {});
  const closed = new Promise((resolve) => child.once("close", resolve));
  const grace = (until: Promise<unknown>) => Promise.race([until, sleep(GRACE_MS, null, { ref: false })]);

  const exited = once(child, "exit").then(async ([code, signal]): Promise<Exit> => {
    signalAll([-pid], "SIGKILL");
    // A daemon that it started could hold the pipes open for ever.
    await grace(closed);
    living.delete(tree);
    options.signal?.removeEventListener("abort", end);
    return { code, signal };
  });
  async function end(): Promise<Exit> {
    if (child.exitCode !== null || child.signalCode !== null) return exited;
    // Shells and browsers move their children to other groups, which only parentage finds.
    const descendants = await pidtree(pid).catch(() => []);
    const all = [-pid, ...descendants.flatMap((id) => [id, -id])];
    signalAll([-pid, ...descendants], "SIGTERM");
    await grace(exited);
    signalAll(all, "SIGKILL");
    return exited;
  }
  const tree: Tree = { child, exited, end };
  living.add(tree);
  if (signal?.aborted) void end();
  signal?.addEventListener("abort", end);
  return tree;
}

export async function endEveryTree(): Promise<void> {
  await Promise.all([...living].map((tree) => tree.end()));
}
