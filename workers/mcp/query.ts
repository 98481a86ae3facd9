import type { Context } from "../../core/calls/context.ts";
import { invalidField } from "../../core/failure.ts";
import { lazy } from "../../core/lazy.ts";
import type { RequestUrl } from "../request-url.ts";

const loadNarrow = lazy(() => import("../../core/access/narrow.ts"));

/** Whether the URL asks for search mode. */
export function wantsSearch({ search }: RequestUrl): boolean {
  const mode = new URLSearchParams(search).get("tools") ?? "all";
  if (mode === "search" || mode === "all") return mode === "search";
  throw invalidField("tools", 'Use "?tools=search" or "?tools=all". To choose tools, use "?grants=".');
}

/** Applies the URL's `?grants=`, which may be repeated. */
export async function narrowByUrl(context: Context, { search }: RequestUrl): Promise<Context> {
  const grants = new URLSearchParams(search).getAll("grants");
  if (grants.length === 0) return context;
  const { narrow } = await loadNarrow();
  return narrow(context, grants.join(","));
}
