import { join } from "node:path";
import { ROOT, run } from "./command.ts";

/** The reference MCP server, unmodified. Gives its MCP endpoint. */
export async function startEverything(
  transport: "streamableHttp" | "sse" = "streamableHttp",
): Promise<string> {
  const script = join(ROOT, "node_modules/.bin/mcp-server-everything");
  const server = run(process.execPath, [
    "--import",
    join(ROOT, "test/support/loopback.ts"),
    script,
    transport,
  ]);
  const [, origin] = await server.printed(/^Listening at (\S+)$/m);
  return `${origin}/${transport === "sse" ? "sse" : "mcp"}`;
}
