import { Command, Option } from "commander";
import type { RunnerOptions } from "./run.ts";

export const runnerCommand = new Command("runner")
  .description("Lend this machine's programs and private network to one workspace")
  .addOption(new Option("--url <address>", "where Patchbay runs").env("PATCHBAY_URL").makeOptionMandatory())
  .option("--config <file>", "what this machine offers, in YAML or JSON", "runner.yaml")
  .option("--token-file <file>", "holds the runner's token, in place of PATCHBAY_RUNNER_TOKEN")
  .addHelpText("after", "\nSee docs/runner.md for the config file, and for what a runner does not isolate.")
  .action(async (options: RunnerOptions) => (await import("./run.ts")).run(options));
