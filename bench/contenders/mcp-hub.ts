import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectSse } from "../clients.ts";
import { eventually } from "../load.ts";
import type { Scenario } from "../scenarios.ts";
import { forkServer, temporaryFolder } from "../system.ts";
import { type Contender, type Stage, serverNames } from "./contender.ts";

const BENCH = join(import.meta.dirname, "..");
const SCRIPT = "node_modules/mcp-hub/dist/cli.js";

/** It has no 2026-07-28, takes requests of 100 KB at most, and times out on 5 MB events from an upstream. */
export function mcpHubCanRun({ client, upstream, argumentBytes, resultBytes, reply }: Scenario): boolean {
  const fits = argumentBytes < 100_000 && (reply === "json" || resultBytes < 5_000_000);
  return fits && client === "2025-11-25" && upstream === client;
}

export async function startMcpHub({ stack, scenario, upstream }: Stage): Promise<Contender> {
  if (!existsSync(join(BENCH, SCRIPT))) execFileSync("npm", ["ci", "--ignore-scripts"], { cwd: BENCH });

  // Without a fresh copy of its marketplace in this cache, it would fetch one.
  const home = await temporaryFolder(stack);
  const cache = join(home, ".local/share/mcp-hub/cache");
  const marketplace = { registry: { servers: [{ id: "none", name: "none" }] }, lastFetchedAt: Date.now() };
  mkdirSync(cache, { recursive: true });
  writeFileSync(join(cache, "registry.json"), JSON.stringify(marketplace));

  const config = join(home, "servers.json");
  const server = { url: upstream.url, headers: { Authorization: `Bearer ${upstream.token}` } };
  const mcpServers = Object.fromEntries(serverNames(scenario).map((name) => [name, server]));
  writeFileSync(config, JSON.stringify({ mcpServers }));

  // It overflows its stack when a client leaves, so it is ended before its clients are.
  const clients = stack.use(new AsyncDisposableStack());
  const args = ["--port", "1024", "--config", config]; // loopback.ts puts a free port in its place
  const { url, pid } = await forkServer(stack, SCRIPT, args, { HOME: home, NODE_ENV: "production" });
  await eventually(async () => {
    const { state } = (await (await fetch(`${url}/api/health`)).json()) as { state: string };
    if (state !== "ready") throw new Error(`mcp-hub is still ${state}`);
  });
  const tools = scenario.servers * scenario.toolsPerServer;
  return { pid, echo: "up0__echo", tools, connect: () => connectSse(clients, `${url}/mcp`) };
}
