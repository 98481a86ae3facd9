import { hasKeyShape } from "../secrets.ts";
import type { Facts, FolderFacts } from "./facts.ts";

const LONG_INSTRUCTIONS = 40_000;

/** What is wrong, in names and never in contents, or nothing. */
type Problem = string | false;

export type Check = { id: string; category: string; severity: "hard" | "soft" | "info"; wants: string } & (
  | { problem(facts: Facts): Problem }
  | { inFolder(folder: FolderFacts, facts: Facts): Problem }
);

const naming = (problem: string, names: string[]): Problem =>
  names.length > 0 && `${problem}: ${[...new Set(names)].join(", ")}.`;

const captures = (pattern: RegExp, text = ""): string[] =>
  [...text.matchAll(pattern)].map(([, name]) => name ?? "");
export const variablesIn = (env: string | undefined): string[] =>
  captures(/^[ \t]*(?:export +)?(\w+)[ \t]*=/gm, env);

function unset({ credentials }: Facts, wanted: string[]): Problem {
  const set = variablesIn(credentials.get(".env"));
  return naming(
    "Add these to .env with inject_credentials",
    wanted.filter((name) => !set.includes(name)),
  );
}

function notJson(text = "{}"): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch {
    return true;
  }
}

export const CHECKS: Check[] = [
  {
    id: "runtime",
    category: "runtime",
    severity: "hard",
    wants: "It has a model or a runner",
    problem: ({ runtime }) => !runtime && "Give it a runtime, or set the workspace's default model.",
  },
  {
    id: "owner",
    category: "runtime",
    severity: "hard",
    wants: "It has an owner",
    problem: ({ agent }) => !agent.ownerId && "It cannot run until an admin gives it an owner.",
  },
  {
    id: "instructions",
    category: "instructions",
    severity: "soft",
    wants: "It has instructions",
    problem: ({ agent }) => !agent.instructions.trim() && "Give it instructions that say what it is for.",
  },
  {
    id: "instructions_size",
    category: "instructions",
    severity: "soft",
    wants: "Its instructions are short",
    problem: ({ agent }) =>
      agent.instructions.length > LONG_INSTRUCTIONS &&
      `They are over ${LONG_INSTRUCTIONS} characters, and go with every request. Move some into skills.`,
  },
  {
    id: "description",
    category: "instructions",
    severity: "info",
    wants: "It has a description",
    problem: ({ agent }) => !agent.description && "Add one: callers choose an agent by it.",
  },
  {
    id: "key_in_instructions",
    category: "security",
    severity: "hard",
    wants: "Its instructions hold no key",
    problem: ({ agent }) => hasKeyShape(agent.instructions) && "Move the key to the vault, and replace it.",
  },
  {
    id: "key_in_files",
    category: "security",
    severity: "hard",
    wants: "Its files hold no key",
    inFolder: ({ files }) =>
      naming(
        "Use inject_credentials for the secrets in",
        [...files].filter(([path, text]) => path === ".env" || hasKeyShape(text)).map(([path]) => path),
      ),
  },
  {
    id: "servers",
    category: "tools",
    severity: "soft",
    wants: "It holds the servers that its template names",
    problem: ({ card, servers }) =>
      naming("Grant it", card?.mcp_servers.filter((name) => !servers.includes(name)) ?? []),
  },
  {
    id: "skill_programs",
    category: "skills",
    severity: "soft",
    wants: "It can run what its skills need",
    problem: ({ runtime, skills }) =>
      runtime?.type !== "runner" &&
      naming(
        "These need programs or packages, and so a runner",
        skills
          .filter(({ traits: { requires } }) => requires.binaries.length + requires.packages.length > 0)
          .map(({ name }) => name),
      ),
  },
  {
    id: "skill_variables",
    category: "skills",
    severity: "soft",
    wants: "Its skills' variables are set",
    problem: (facts) =>
      unset(
        facts,
        facts.skills.flatMap(({ traits }) => traits.requires.env),
      ),
  },
  {
    id: "env_example",
    category: "credentials",
    severity: "soft",
    wants: "All of .env.example is set",
    inFolder: ({ files }, facts) => unset(facts, variablesIn(files.get(".env.example"))),
  },
  {
    id: "mcp_json",
    category: "credentials",
    severity: "hard",
    wants: "Its .mcp.json, if any, is JSON",
    problem: ({ credentials }) => notJson(credentials.get(".mcp.json")) && "Correct it, and inject it again.",
  },
  {
    id: "credentials_used",
    category: "credentials",
    severity: "info",
    wants: "Its credential files are used",
    problem: ({ runtime, credentials }) =>
      runtime?.type !== "runner" && naming("Only an agent on a runner gets", [...credentials.keys()]),
  },
  {
    id: "pipelines",
    category: "pipelines",
    severity: "soft",
    wants: "Its pipelines can be read",
    inFolder: ({ pipelines }) =>
      naming(
        "list_agent_pipelines says what is wrong with",
        pipelines.filter((pipeline) => "error" in pipeline).map(({ pipeline_id }) => pipeline_id),
      ),
  },
];
