import type { Directory, Tool } from "../../registry/directory.ts";
import { grantedTools, type View } from "../visibility.ts";
import { indexTools, type Ranker } from "./rank.ts";

const rankers = new WeakMap<Directory, Ranker<Tool>>();

/** The caller's tools that match a query, best first, by the names that they have at the endpoint. */
export function findTools(view: View, query: string): [name: string, tool: Tool][] {
  const { directory } = view;
  const rank = rankers.get(directory) ?? indexTools([...directory.tools.values()]);
  rankers.set(directory, rank);

  const granted = grantedTools(view);
  const names = new Map(granted.map(([name, tool]) => [tool, name]));
  const named = granted
    .filter(([name, tool]) => name === query || tool.name === query)
    .map(([, tool]) => tool);
  return [...new Set([...named, ...rank(query)])].flatMap((tool): [string, Tool][] => {
    const name = names.get(tool);
    return name === undefined ? [] : [[name, tool]];
  });
}
