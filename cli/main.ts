import { program } from "commander";
import { buildCommand } from "./bundle.ts";
import { reportFailure } from "./failure.ts";
import { importCommand } from "./remote/import.ts";
import { runnerCommand } from "./runner/command.ts";
import { serveCommand } from "./serve/command.ts";

await program
  .name("patchbay")
  .description("One /mcp URL in front of a team's MCP servers and agents")
  .addCommand(serveCommand)
  .addCommand(buildCommand)
  .addCommand(importCommand)
  .addCommand(runnerCommand)
  .parseAsync()
  .catch(reportFailure);
