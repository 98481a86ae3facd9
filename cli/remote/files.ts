import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";

/** The bytes of a file, or with "-" of standard input. Decoding them is the server's job. */
export function readInput(file: string): Promise<Buffer> {
  return file === "-" ? buffer(process.stdin) : readFile(file);
}

/** Prints lines that quote a file or a server, neither of which may steer the terminal. */
export function printLines(lines: string[]): void {
  console.log(lines.map((line) => line.replace(/\p{Cc}/gu, " ")).join("\n"));
}
