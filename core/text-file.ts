import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { Failure } from "./failure.ts";

/** The text of a file that someone saved as UTF-8 or, as Windows PowerShell does, as UTF-16 with a mark. */
export function decodeFile(bytes: Uint8Array<ArrayBuffer>): string {
  const text = legacyHookDecode(bytes);
  const damage = text.search(/[\0\ufffd]/);
  if (damage < 0) return text;
  const line = text.slice(0, damage).split("\n").length;
  throw new Failure("invalid_input", `Line ${line} is not UTF-8 text. Save the file as UTF-8.`);
}
