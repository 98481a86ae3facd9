// A call's arguments as CEL values. Wherever a server might read something else than a rule would, reading fails.
import { isObject, type JsonObject } from "../../json.ts";

const WHOLE_NUMBER = /^-?\d{1,100}$/;

/** Stands for a number that a double cannot hold. CEL has no operator for it, and names it in its error. */
class NumberTooPreciseToCompare {}

const digitsOf = (number: string): string =>
  /[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ""))?.[0] ?? "";

function toNumber(text: string): unknown {
  if (WHOLE_NUMBER.test(text)) return BigInt(text);
  const number = Number(text);
  return digitsOf(String(number)) === digitsOf(text) ? number : new NumberTooPreciseToCompare();
}

const folded = (key: unknown): string => String(key).toUpperCase().toLowerCase();

/** Servers written in Go or C# take "Repo" for "repo", so a rule cannot vouch for a key that is also spelt otherwise. */
function toMap(object: JsonObject): Map<string, unknown> {
  const map = new Map(Object.entries(object).map(([key, value]) => [key, toValue(value)]));
  let spellings: Map<string, string[]> | undefined;
  const unambiguous = (key: string): string => {
    spellings ??= Map.groupBy(map.keys(), folded);
    const twin = spellings.get(folded(key))?.find((other) => other !== key);
    if (twin !== undefined) throw new Error(`The server could take "${twin}" for "${key}"`);
    return key;
  };
  map.get = (key) => Map.prototype.get.call(map, unambiguous(key));
  map.has = (key) => Map.prototype.has.call(map, unambiguous(key));
  return map;
}

export function toValue(json: unknown): unknown {
  if (typeof json === "number") return toNumber(String(json));
  if (JSON.isRawJSON(json)) return toNumber(json.rawJSON);
  if (Array.isArray(json)) return json.map(toValue);
  return isObject(json) ? toMap(json) : json;
}
