import type { JsonObject } from "./json.ts";

/** Follows a `$ref` within a document. One that points outside it is never fetched. */
export function resolve(root: JsonObject, ref: string): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  const steps = ref.split("/").slice(1);
  return steps.reduce<unknown>((node, step) => {
    const name = new URLSearchParams(`=${step.replaceAll("+", "%2B")}`).get("") ?? step;
    return (node as JsonObject | undefined)?.[name.replaceAll("~1", "/").replaceAll("~0", "~")];
  }, root);
}
