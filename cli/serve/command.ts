import { spawn } from "node:child_process";
import { once } from "node:events";
import { extname, join, resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { stopSignal } from "../stopping.ts";
import { LOG_FORMATS, type LogFormat } from "./log.ts";

const HOST_SCRIPT = join(import.meta.dirname, `host${extname(import.meta.filename)}`);

export interface ServeOptions {
  port: number;
  data: string;
  logFormat: LogFormat;
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

function parseFolder(text: string): string {
  if (text) return text;
  throw new InvalidArgumentError("Name a folder.");
}

/**
 * Ctrl-C signals a whole process group, and would kill workerd with audit rows still unwritten. So the server
 * runs in a group of its own, and stops itself in good order when its standard input closes, which also
 * happens if this process is killed outright.
 */
async function serve({ port, data, logFormat }: ServeOptions): Promise<void> {
  const options: ServeOptions = { port, data: resolve(data), logFormat };
  const host = spawn(process.execPath, [HOST_SCRIPT, JSON.stringify(options)], {
    detached: true,
    stdio: ["pipe", "inherit", "inherit"],
  });
  stopSignal().addEventListener("abort", () => host.stdin.destroy());
  const [code] = await once(host, "exit");
  process.exit(code ?? 1);
}

export const serveCommand = new Command("serve")
  .description("Run Patchbay on this machine, at 127.0.0.1")
  .option("--port <number>", "port to listen on; 0 picks a free one", parsePort, 8080)
  .option("--data <folder>", "where the database and generated secrets are kept", parseFolder, ".patchbay")
  .addOption(new Option("--log-format <format>", "how to print the log").choices(LOG_FORMATS).default("text"))
  .addHelpText("after", "\nSettings come from the environment or from .dev.vars; see docs/configuration.md.")
  .action(serve);
