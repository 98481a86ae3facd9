import { rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Assignment } from "../../../core/runners/wire/agents.ts";
import { Refusal } from "../ability.ts";
import { environmentIn, secretsIn } from "../environment.ts";
import { readLines, TOO_LONG_A_LINE } from "../lines.ts";
import type { Machine } from "../machine.ts";
import type { Bench, Launch } from "./bench.ts";
import { runClaudeCode } from "./claude-code.ts";
import type { Reporter } from "./job.ts";
import type { Keyring } from "./keyring.ts";
import { checkModelAddress } from "./model-access.ts";
import { runPlainCommand } from "./plain-command.ts";
import type { AgentCommand } from "./settings.ts";

function mcpConfigOf({ server }: Machine, { servers }: Assignment, runKey: string): string {
  const headers = { Authorization: `Bearer ${runKey}` };
  const entries = servers.map((name) => [
    name,
    { type: "http", url: `${server.url}/mcp-proxy/${encodeURIComponent(name)}`, headers },
  ]);
  return JSON.stringify({ mcpServers: Object.fromEntries(entries) }, null, 2);
}

/** Even with no tools, Claude Code reads a file of its folder that a message names after an @. */
function folderFor(machine: Machine, command: AgentCommand, assignment: Assignment): Promise<string> {
  const { agent, task, for_stranger } = assignment;
  if (for_stranger && command.type === "claude-code") return machine.folder("agents", agent, "empty");
  return machine.workingFolder({ agent, task });
}

function checkSender(command: AgentCommand, assignment: Assignment): void {
  if (!assignment.for_stranger || command.type === "claude-code" || command.allow_strangers) return;
  throw new Refusal(
    "access_denied",
    `The command "${assignment.command}" is not run for someone with whom the agent is not shared. If it is safe with anyone's input, set allow_strangers for it in the runner's config.`,
  );
}

/** Carries an assignment out, and gives the agent's reply. */
export async function work(
  machine: Machine,
  keyring: Keyring,
  command: AgentCommand,
  assignment: Assignment,
  reporter: Reporter,
): Promise<string> {
  const { agent, execution } = assignment;
  checkSender(command, assignment);
  checkModelAddress(assignment, command);
  // A relative path must not start from the working folder, where others can put a program of that name.
  const program = command.command.includes("/") ? resolve(machine.base, command.command) : command.command;
  const runKey = await keyring.trade(assignment, reporter);
  const cwd = await folderFor(machine, command, assignment);
  const ownFolder = await machine.workingFolder({ agent });
  // Executions share the working folder, so what belongs to one of them is kept outside it.
  const scratch = await machine.folder("agents", agent, "runs", execution);
  const mcpConfig = join(scratch, ".mcp.json");

  async function launch({ args, env: more, input, onLine }: Launch): ReturnType<Bench["launch"]> {
    const env = {
      HOME: await machine.folder("agents", agent, "home"),
      ...environmentIn(command),
      ...more,
      PATCHBAY_URL: machine.server.url,
      PATCHBAY_RUN_KEY: runKey,
      PATCHBAY_MCP_CONFIG: mcpConfig,
      PATCHBAY_EXECUTION_ID: execution,
      PATCHBAY_AGENT_FOLDER: ownFolder,
    };
    reporter.conceal([...secretsIn(machine.env, env), ...(assignment.api ? [assignment.api.key] : [])]);
    const failed = new AbortController();
    const signal = AbortSignal.any([reporter.signal, failed.signal]);
    const { child, exited } = await machine.spawn(program, [...command.args, ...args], {
      cwd,
      env,
      signal,
    });
    let lastWords = "";
    const note = (line: string): void => {
      if (!line.trim()) return;
      lastWords = `: ${line}`;
      reporter.log("note", line);
    };
    const giveUp = (): void =>
      failed.abort(new Refusal("too_large", `The agent's command ${TOO_LONG_A_LINE}.`));
    readLines(child.stdout, onLine, giveUp);
    readLines(child.stderr, note, giveUp);
    child.stdin.end(input);
    const exit = await exited;
    signal.throwIfAborted();
    const how = exit.signal ? `was ended by ${exit.signal}` : `ended with code ${exit.code}`;
    const failure = new Refusal("execution_failed", `The command "${assignment.command}" ${how}${lastWords}`);
    return { succeeded: exit.code === 0, failure };
  }

  try {
    await writeFile(mcpConfig, mcpConfigOf(machine, assignment, runKey), { mode: 0o600 });
    const bench = { machine, assignment, reporter, cwd, ownFolder, scratch, mcpConfig, launch };
    return await (command.type === "claude-code"
      ? runClaudeCode(bench, command)
      : runPlainCommand(bench, command));
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
