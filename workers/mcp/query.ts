import type { Context } from "../../core/calls/context.ts";
import { invalidField } from "../../core/failure.ts";

/** Whether the URL asks for search mode. */
export function wantsSearch({ searchParams }: URL): boolean {
  const mode = searchParams.get("tools") ?? "all";
  if (mode === "search" || mode === "all") return mode === "search";
  throw invalidField("tools", 'Use "?tools=search" or "?tools=all". To choose tools, use "?grants=".');
}

/** Applies the URL's `?grants=`, which may be repeated. */
export async function narrowByUrl(context: Context, { searchParams }: URL): Promise<Context> {
  if (!searchParams.has("grants")) return context;
  const { narrow } = await import("../../core/access/narrow.ts");
  return narrow(context, searchParams.getAll("grants").join(","));
}
