import type { JsonObject } from "../json.ts";
import { perRights } from "./per-rights.ts";
import { type Method, ownResult } from "./request.ts";
import { type View, viewOf } from "./visibility.ts";

/** A list method. It answers from text that is prepared once for all callers with the same rights. */
export function preparedList(member: string, items: (view: View, modern: boolean) => JsonObject[]): Method {
  const textOf = perRights((view, method: string, modern: boolean) =>
    JSON.stringify(ownResult({ method, modern }, { [member]: items(view, modern) }).result),
  );
  return async (context, { endpoint, method, modern }) => ({
    prepared: textOf(await viewOf(context, endpoint), method, modern),
  });
}
