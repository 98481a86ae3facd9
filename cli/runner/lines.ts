import type { Readable } from "node:stream";

const MAX_LINE_LENGTH = 32 * 1024 * 1024;
export const TOO_LONG_A_LINE = "wrote a line of more than 32 MB";

/**
 * Reads a process's output by lines. Unlike readline, it does not take U+2028 within JSON for the end of one, and it
 * gives up on a line that would fill the runner's memory.
 */
export function readLines(stream: Readable, onLine: (line: string) => void, onTooLong: () => void): void {
  let partial = "";
  let afterReturn = false;
  stream.setEncoding("utf8").on("data", (text: string) => {
    const lines = (afterReturn ? text.replace(/^\n/, "") : text).split(/\r\n?|\n/);
    afterReturn = text.endsWith("\r");
    lines[0] = partial + lines[0];
    if (lines[0].length > MAX_LINE_LENGTH) {
      partial = "";
      stream.removeAllListeners("data").destroy();
      return onTooLong();
    }
    partial = lines.pop() as string;
    for (const line of lines) onLine(line);
  });
  stream.on("end", () => partial && onLine(partial));
}
