import { defaultScope } from "../calls/native.ts";
import { Failure } from "../failure.ts";

/** A grant as people write it: `github`, `board@write`, `board@write+boards_list`, `docs@search+fetch`. */
export interface WrittenGrant {
  server: string;
  /** `write` includes `read`. A server with no suffix means its default scope, which is `write` for nearly all. */
  group: "read" | "write" | null;
  tools: string[];
}

/** Comes before the name of a server that another has taken the name of. A grant on it gives no tool meanwhile. */
export const SHADOWED = "shadowed:";

/** The plain name of a server that is written as shadowed. */
export const shadowedName = (server: string): string | undefined =>
  server.startsWith(SHADOWED) ? server.slice(SHADOWED.length) : undefined;

const scopeOf = (server: string) => defaultScope(shadowedName(server) ?? server);

const isGroup = (word: string | undefined): word is "read" | "write" => word === "read" || word === "write";

// A tool's name can hold anything, so the characters that the grammar uses are percent-encoded in it.
const encodeTool = (tool: string): string => tool.replace(/[%+,\s]/g, encodeURIComponent);
const decodeTool = (word: string): string =>
  word.replace(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());

export function parseGrant(text: string): WrittenGrant {
  const invalid = (problem: string): Failure =>
    new Failure("invalid_input", `The grant "${text}" ${problem}`, { grants: `"${text}" ${problem}` });
  const [, server = "", suffix] = /^([^@]*)(?:@(.*))?$/s.exec(text.trim()) ?? [];
  if (!/^[a-z0-9-]+$/.test(shadowedName(server) ?? server)) {
    throw invalid(
      'must start with a server\'s name, as in "github", "github@read" or "github@search+fetch".',
    );
  }
  if (suffix === undefined) return { server, group: scopeOf(server), tools: [] };
  if (suffix.includes(",")) throw invalid('has a comma. Tools are joined with "+".');

  const [first, ...rest] = suffix.split("+").map((word) => word.trim());
  // An empty first word is how a tool that is itself called "read" or "write" is named.
  const words = isGroup(first) || (first === "" && rest.length > 0) ? rest : [first ?? "", ...rest];
  if (words.includes("")) throw invalid('lacks a group or a tool after "@" or "+".');
  return { server, group: isGroup(first) ? first : null, tools: [...new Set(words.map(decodeTool))] };
}

/** The same, where a bare name means the whole server whatever its default scope: in a rule, or for one that is registered. */
export function parseWhole(text: string, meansWhole: (server: string) => boolean): WrittenGrant {
  const grant = parseGrant(text);
  return !text.includes("@") && meansWhole(grant.server) ? { ...grant, group: "write" } : grant;
}

/** The shortest text that reads back as the same grant, whether the server of that name is native or registered. */
export function formatGrant({ server, group, tools }: WrittenGrant): string {
  if (group === "write" && scopeOf(server) === "write" && tools.length === 0) return server;
  const lead = group ? [group] : isGroup(tools[0]) ? [""] : [];
  return `${server}@${[...lead, ...tools.map(encodeTool)].join("+")}`;
}
