import { createHash } from "node:crypto";

const PREFIX = "chat_with_";
const MAX_TOOL_NAME = 48;
const MIN_DIGITS = 4;

const slugOf = (name: string): string => name.replace(/[^a-z0-9]+/g, "_").replace(/^_|_$/g, "");

function withSuffix(name: string, digits: number): string {
  const suffix = `_${createHash("sha1").update(name).digest("hex").slice(0, digits)}`;
  return (PREFIX + slugOf(name)).slice(0, MAX_TOOL_NAME - suffix.length).replace(/_$/, "") + suffix;
}

/** The tool of each exposed agent, by the agent's name. Slugs that are shared or too long get a suffix. */
export function toolNames(agentNames: string[]): Map<string, string> {
  const bySlug = Map.groupBy(agentNames.toSorted(), (name) => PREFIX + slugOf(name));
  const plain = [...bySlug].filter(([tool, sharers]) => sharers.length === 1 && tool.length <= MAX_TOOL_NAME);
  const tools = new Map(plain.map(([tool, sharers]) => [sharers.join(), tool]));
  const taken = new Set(tools.values());
  for (const name of [...bySlug.values()].flat().filter((name) => !tools.has(name))) {
    let digits = MIN_DIGITS;
    while (taken.has(withSuffix(name, digits))) digits += 1;
    tools.set(name, withSuffix(name, digits));
    taken.add(withSuffix(name, digits));
  }
  return tools;
}
