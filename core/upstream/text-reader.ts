import { StringDecoder } from "node:string_decoder";
import { pacer } from "./turns.ts";

const FIRST_READ = 2048;
const LARGEST_READ = 128 * 1024;

export interface TextReader {
  read(): Promise<{ text: string; bytes: number; done: boolean }>;
  cancel(): Promise<void>;
}

/**
 * Reads a body as UTF-8, in chunks that grow with it. A default reader hands over a few kilobytes at a time, and
 * workerd's `TextDecoder` is six times slower than Node's on anything but ASCII.
 */
export function textReader(body: ReadableStream): TextReader {
  const reader = body.getReader({ mode: "byob" });
  const decoder = new StringDecoder();
  const pace = pacer();
  let buffer = new ArrayBuffer(FIRST_READ);
  let started = false;
  return {
    cancel: () => reader.cancel(),
    async read() {
      const size = buffer.byteLength;
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done) return { text: decoder.end(), bytes: 0, done };
      await pace(value.byteLength);
      const decoded = decoder.write(value);
      const text = started ? decoded : decoded.replace(/^\uFEFF/, "");
      started ||= decoded !== "";
      buffer = value.byteLength === size && size < LARGEST_READ ? new ArrayBuffer(size * 4) : value.buffer;
      return { text, bytes: value.byteLength, done };
    },
  };
}
