import { formatGrant, parseGrant, type WrittenGrant } from "../../../core/access/grammar.ts";
import type { HeldServer, HeldTool } from "../../../core/gateway/held-tools.ts";

/** Several grants on one server, as one. */
export function mergedGrant(server: string, texts: string[]): WrittenGrant {
  const grants = texts.map(parseGrant).filter((grant) => grant.server === server);
  const group = (["write", "read"] as const).find((wanted) => grants.some(({ group }) => group === wanted));
  return { server, group: group ?? null, tools: [...new Set(grants.flatMap(({ tools }) => tools))] };
}

const inGroup = (group: WrittenGrant["group"], tool: HeldTool): boolean =>
  tool.group === group || (group === "write" && tool.group === "read");

export const gives = (grant: WrittenGrant, tool: HeldTool): boolean =>
  inGroup(grant.group, tool) || grant.tools.includes(tool.name);

/** A group stands in for its tools when all are chosen, provided that it has some and that it can be granted. */
function shorten(chosen: WrittenGrant, { group: grantable, tools }: HeldServer): WrittenGrant {
  const fills = (group: "read" | "write"): boolean =>
    chosen.group === group ||
    ((grantable === "write" || grantable === group) &&
      tools.some((tool) => tool.group === group) &&
      tools.every((tool) => !inGroup(group, tool) || gives(chosen, tool)));
  const group = (["write", "read"] as const).find(fills) ?? null;
  const covered = new Set(tools.filter((tool) => inGroup(group, tool)).map(({ name }) => name));
  return { ...chosen, group, tools: chosen.tools.filter((name) => !covered.has(name)).sort() };
}

/** One grant for each server, in the shortest form that gives what `texts` give today. */
export function shortestGrants(texts: string[], servers: HeldServer[]): string[] {
  const names = new Set(texts.map((text) => parseGrant(text).server));
  return [...names].map((name) => {
    const chosen = mergedGrant(name, texts);
    const server = servers.find((server) => server.name === name);
    return formatGrant(server ? shorten(chosen, server) : chosen);
  });
}
