import { z } from "zod";
import { commandFields, variableName } from "../config.ts";

const claudeCode = z.strictObject({
  ...commandFields,
  type: z.literal("claude-code"),
  command: commandFields.command.default("claude"),
  /** Those of Claude Code's own tools that it gets beyond the ones for files, such as Bash. */
  tools: z.array(z.string().regex(/^\w+$/, "Not the name of a tool")).default([]),
});

const command = z.strictObject({
  ...commandFields,
  type: z.literal("command").default("command"),
  api_key_env: variableName.default("ANTHROPIC_API_KEY"),
  base_url_env: variableName.default("ANTHROPIC_BASE_URL"),
});

export const agentCommands = z.record(z.string(), z.discriminatedUnion("type", [claudeCode, command]));

export type ClaudeCodeSettings = z.output<typeof claudeCode>;
export type CommandSettings = z.output<typeof command>;
export type AgentCommand = ClaudeCodeSettings | CommandSettings;
