import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Searchable } from "../../core/gateway/search/rank.ts";

/** By the name that an admin would register it under: the script in node_modules, and its arguments. */
const SERVERS: Record<string, [script: string, ...args: string[]]> = {
  airtable: ["airtable-mcp-server/dist/main.js"],
  brave: ["@modelcontextprotocol/server-brave-search/dist/index.js"],
  files: ["@modelcontextprotocol/server-filesystem/dist/index.js", "."],
  github: ["@modelcontextprotocol/server-github/dist/index.js"],
  gitlab: ["@modelcontextprotocol/server-gitlab/dist/index.js"],
  hubspot: ["@hubspot/mcp-server/dist/index.js"],
  kubernetes: ["mcp-server-kubernetes/dist/index.js"],
  maps: ["@modelcontextprotocol/server-google-maps/dist/index.js"],
  memory: ["@modelcontextprotocol/server-memory/dist/index.js"],
  notion: ["@notionhq/notion-mcp-server/bin/cli.mjs"],
  playwright: ["@playwright/mcp/cli.js"],
  slack: ["@modelcontextprotocol/server-slack/dist/index.js"],
};

/** The servers refuse to start without these. */
const DUMMY_SETTINGS = [
  "AIRTABLE_API_KEY",
  "BRAVE_API_KEY",
  "GITLAB_PERSONAL_ACCESS_TOKEN",
  "GOOGLE_MAPS_API_KEY",
  "PRIVATE_APP_ACCESS_TOKEN",
  "SLACK_BOT_TOKEN",
  "SLACK_TEAM_ID",
];

async function toolsOf(
  name: string,
  [script, ...args]: [string, ...string[]],
  home: string,
): Promise<Searchable[]> {
  const here = import.meta.dirname;
  const client = new Client({ name: "patchbay-recall", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: ["--import", join(here, "offline.ts"), join(here, "node_modules", script), ...args],
      cwd: home,
      env: { ...Object.fromEntries(DUMMY_SETTINGS.map((key) => [key, "dummy"])), HOME: home, PATH: home },
      stderr: "ignore",
    }),
  );
  try {
    // Read loosely: some of these servers send schemas that the SDK would refuse, and that a sync repairs.
    const { tools } = await client.request({ method: "tools/list" }, ResultSchema);
    return (tools as { name: string }[]).map((tool) => ({
      source: { name },
      name: tool.name,
      publishedName: `${name}__${tool.name}`,
      definition: () => tool,
    }));
  } finally {
    await client.close();
  }
}

/** Starts each server over stdio, in an empty directory, and asks it for its tools. */
export async function realTools(): Promise<Searchable[]> {
  await using home = await mkdtempDisposable(join(tmpdir(), "patchbay-recall-"));
  const tools: Searchable[] = [];
  for (const [name, command] of Object.entries(SERVERS))
    tools.push(...(await toolsOf(name, command, home.path)));
  return tools;
}
