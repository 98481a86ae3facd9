import type { JsonObject } from "../json.ts";
import { isSecret, REDACTED, redact } from "../secrets.ts";

const CUT = "…[cut]";
/** Text is read this far past its cut, so that a secret that lies across the cut is seen whole. */
const LOOKAHEAD = 1024;
/** The end of what was read may be the unrecognisable start of a secret. */
const UNSAFE_TAIL = 256;

const ARGUMENTS_LENGTH = 65_536;
/** Half of the whole, so that one long argument does not crowd out those after it. */
const STRING_LENGTH = 32_768;
const NAME_LENGTH = 256;
const MAX_DEPTH = 32;

/** The text without its secrets, and then cut to `length` characters, the mark of the cut included. */
export function excerpt(text: string, length: number): string {
  const read = text.slice(0, length + LOOKAHEAD);
  const redacted = redact(read);
  const readAll = read.length < length + LOOKAHEAD;
  if (readAll && redacted.length <= length) return redacted;
  const safe = readAll || redacted.endsWith(REDACTED) ? redacted : redacted.slice(0, -UNSAFE_TAIL);
  return safe.slice(0, Math.max(length - CUT.length, 0)) + CUT;
}

function holdsSecret(object: JsonObject, name: string): boolean {
  const value = object[name];
  if (value === null || typeof value === "boolean") return false;
  // Headers and variables often come as a list of {name, value}.
  const label = name === "value" ? (object.name ?? object.key) : name;
  if (typeof label !== "string") return false;
  return isSecret(label.slice(-NAME_LENGTH), typeof value === "object" ? "" : String(value));
}

/** A call's arguments as valid JSON, redacted and cut. The work is bounded by what is kept, not by what was sent. */
export function excerptJson(root: unknown): string {
  let json = "";
  const room = (): number => ARGUMENTS_LENGTH - json.length;
  const quoted = (text: string, length: number): string => JSON.stringify(excerpt(text, length));

  function writeItems(items: unknown[], depth: number): void {
    json += "[";
    for (let index = 0; index < items.length; index++) {
      if (index > 0) json += ",";
      const full = room() <= 0;
      write(items[index], depth);
      if (full) break;
    }
    json += "]";
  }

  function writeMembers(object: JsonObject, depth: number): void {
    let separator = "";
    json += "{";
    for (const name in object) {
      if (object[name] === undefined) continue;
      const full = room() <= 0;
      json += `${separator}${quoted(name, NAME_LENGTH)}:`;
      separator = ",";
      write(holdsSecret(object, name) ? REDACTED : object[name], depth);
      if (full) break;
    }
    json += "}";
  }

  function write(value: unknown, depth: number): void {
    if (room() <= 0 || depth > MAX_DEPTH) json += `"${CUT}"`;
    else if (typeof value === "string") json += quoted(value, Math.min(room(), STRING_LENGTH));
    else if (typeof value !== "object" || value === null) json += JSON.stringify(value ?? null);
    else if (JSON.isRawJSON(value)) json += value.rawJSON.length > room() ? `"${CUT}"` : value.rawJSON;
    else if (Array.isArray(value)) writeItems(value, depth + 1);
    else writeMembers(value as JsonObject, depth + 1);
  }

  write(root, 0);
  return json;
}
