import { EventEmitter } from "node:events";
import type { ProcessOutput, ProcessView, Waiting } from "../../../core/runners/wire/workplace.ts";
import type { Exit, Tree } from "../processes.ts";

const KEPT_LENGTH = 1_000_000;
const PAGE_LENGTH = 20_000;
const SHOWN_COMMAND_LENGTH = 200;

/** A command of a sandbox, with the last million characters that it has written. */
export interface Job {
  view(): ProcessView;
  /** A page of the output from `offset`, or without one the last page. */
  page(offset?: number): ProcessOutput;
  wait(waiting: Waiting, offset: number, signal: AbortSignal): Promise<void>;
  end(): Promise<Exit>;
}

export function watchJob(id: number, command: string, { child, exited, end }: Tree): Job {
  const changes = new EventEmitter().setMaxListeners(0);
  let kept = "";
  let dropped = 0;
  let exit: Exit | undefined;

  child.stdin.end();
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      kept += text;
      changes.emit("change");
      // Cutting copies the text, so it is done seldom.
      if (kept.length < 2 * KEPT_LENGTH) return;
      dropped += kept.length - KEPT_LENGTH;
      kept = kept.slice(-KEPT_LENGTH);
    });
  }
  void exited.then((how) => {
    exit = how;
    changes.emit("change");
  });

  const view = (): ProcessView => ({
    process_id: id,
    command: command.slice(0, SHOWN_COMMAND_LENGTH).toWellFormed(),
    running: !exit,
    exit_code: exit?.code ?? null,
    signal: exit?.signal ?? null,
  });

  return {
    view,
    end,
    page(offset) {
      const wanted = offset === undefined ? kept.length - PAGE_LENGTH : offset - dropped;
      const from = Math.min(Math.max(wanted, 0), kept.length);
      const output = kept.slice(from, from + PAGE_LENGTH);
      const omitted = Math.max(dropped + from - (offset ?? 0), 0);
      return {
        ...view(),
        output: output.toWellFormed(),
        omitted,
        next_offset: dropped + from + output.length,
      };
    },
    async wait({ wait_ms, until }, offset, signal) {
      const { promise, resolve } = Promise.withResolvers<unknown>();
      const check = (): void => {
        if (exit || signal.aborted || (until && kept.includes(until, offset - dropped))) resolve(null);
      };
      const timer = setTimeout(resolve, wait_ms);
      changes.on("change", check);
      signal.addEventListener("abort", check);
      check();
      await promise;
      clearTimeout(timer);
      changes.off("change", check);
    },
  };
}
