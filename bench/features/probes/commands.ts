// The commands come from `patchbay --help`, so that a new one is at least reported.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { temporaryFolder } from "../../../test/e2e/support/cleanup.ts";
import { patchbayCommand, patchbayServe, ROOT, remotely } from "../../../test/e2e/support/command.ts";
import { SECRETS } from "../../../test/e2e/support/patchbay.ts";
import { type Actor, ok } from "../../../test/support/clients/actor.ts";
import { times, title } from "../invent.ts";
import type { Probe, Work } from "../time.ts";
import type { World } from "../world/build.ts";

async function succeed(actor: Actor, ...args: string[]): Promise<void> {
  const { code, output } = await remotely(actor, ...args);
  if (code !== 0) throw new Error(output);
}

const inWorkspace =
  ({ team }: World, ...args: string[]): Work =>
  () =>
    succeed(team, ...args, "--workspace", team.name);

/** A second instance, which knows the same stand-ins. */
const serveCopy = ({ settings, folder }: World) =>
  patchbayServe(["--data", join(folder, "copy")], { env: { ...settings, ...SECRETS } });

async function stop({ signal, ended }: ReturnType<typeof patchbayCommand>): Promise<void> {
  signal("SIGTERM");
  await ended;
}

/** In an order in which each finds the files of those before it. */
const COMMANDS: Record<string, Probe["prepare"]> = {
  export: (world) => inWorkspace(world, "export", "-o", join(world.folder, "patchbay.yaml")),
  apply: (world) => inWorkspace(world, "apply", join(world.folder, "patchbay.yaml")),
  import(world) {
    const { upstream, fresh, folder, scale } = world;
    const headers = { authorization: `Bearer ${upstream.token}` };
    const entries = times(2 * scale, () => [
      fresh("imported"),
      { url: `${upstream.url}/${fresh("invented")}`, headers },
    ]);
    writeFileSync(join(folder, "mcp.json"), JSON.stringify({ mcpServers: Object.fromEntries(entries) }));
    return inWorkspace(world, "import", join(folder, "mcp.json"));
  },
  backup({ patchbay, folder }) {
    rmSync(join(folder, "backup"), { force: true });
    return () => succeed(patchbay.admin, "backup", join(folder, "backup"));
  },
  async restore(world, stack) {
    const copy = stack.adopt(await serveCopy(world), stop);
    return () => succeed(copy.admin, "restore", join(world.folder, "backup"));
  },
  serve: (world, stack) => async () => stack.adopt(await serveCopy(world), stop),
  async runner({ team, fresh }, stack) {
    const { token } = await ok(team.post("/api/runners", { name: fresh("runner") }));
    const options = { cwd: temporaryFolder(), env: { PATCHBAY_RUNNER_TOKEN: token } };
    writeFileSync(join(options.cwd, "runner.yaml"), "sandbox:");
    const args = ["runner", "--url", team.gateway.url];
    return () => stack.adopt(patchbayCommand(args, options), stop).printed(/Connected to/);
  },
  "docs-mcp": (_world, stack) => async () => {
    const client = stack.adopt(new Client({ name: "bench", version: "1" }), (open) => open.close());
    const args = [join(ROOT, "cli/patchbay.js"), "docs-mcp"];
    await client.connect(new StdioClientTransport({ command: process.execPath, args }));
    await client.callTool({ name: "ask_patchbay", arguments: { question: title() } });
  },
  help: (world) => () => succeed(world.team, "help"),
  build() {
    throw new Error("It would replace the bundle that is being measured, and no team's size bears on it.");
  },
};

function unknown(): never {
  throw new Error("It has no probe in bench/features/probes/commands.ts.");
}

export async function commandProbes(): Promise<Probe[]> {
  const { output } = await patchbayCommand(["--help"]).ended;
  const listed = output.match(/(?<=^ {2})[a-z][\w-]*/gm);
  return [...new Set([...Object.keys(COMMANDS), ...listed])].map((name) => ({
    through: "CLI",
    name,
    prepare: COMMANDS[name] ?? unknown,
    repeats: name === "restore" ? 0 : undefined,
  }));
}
