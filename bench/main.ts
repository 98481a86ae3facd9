import { availableParallelism, cpus, loadavg } from "node:os";
import { Argument, InvalidArgumentError, Option, program } from "commander";
import { agentOverheads, relayBesideAgents } from "./agents.ts";
import { auditStore } from "./audit.ts";
import { boardSizes } from "./board.ts";
import { coldIsolate } from "./cold.ts";
import { compare, ENTRANTS, type Options, type Table } from "./compare.ts";
import { features } from "./features/run.ts";
import { relayBesideFloods } from "./floods.ts";
import { roundTrips, startUp } from "./probes.ts";
import { profile } from "./profile.ts";
import { stdioThroughRunner } from "./runner.ts";
import { SCENARIOS } from "./scenarios.ts";

interface Measurement {
  name: string;
  about: string;
  run(options: Options): Promise<Table>;
}

const MEASUREMENTS: Measurement[] = [
  ...Object.entries(SCENARIOS).map(([name, scenario]) => ({
    name,
    about: scenario.about,
    run: (options: Options) =>
      options.profile ? profile(name, scenario, options) : compare(scenario, options),
  })),
  { name: "round-trips", about: "Database round trips that a call waits for", run: roundTrips },
  { name: "audit", about: "Writing and searching an audit of a million calls", run: auditStore },
  {
    name: "agents",
    about: "What a fan-out, a loop and a chat add to their model's time",
    run: agentOverheads,
  },
  { name: "beside-agents", about: "Relayed calls while 200 agents work", run: relayBesideAgents },
  { name: "beside-floods", about: "Relayed calls while another server floods", run: relayBesideFloods },
  { name: "runner", about: "A stdio call through a runner, and directly", run: stdioThroughRunner },
  { name: "board", about: "Listing and moving among 1,000 tasks, and among 10,000", run: boardSizes },
  { name: "features", about: "Every feature, at a usual size and at ten times that", run: features },
  { name: "cold", about: "The first requests to an isolate, and the heap that they leave", run: coldIsolate },
  { name: "start-up", about: "Start-up of the Worker", run: startUp },
];

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It takes a whole number above 0.");
}

function markdown([head = [], ...rows]: string[][]): string {
  const widths = head.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => `${row[column]}`.length)),
  );
  const line = (cells: string[]) =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

async function bench(chosen: string[], options: Options): Promise<void> {
  const { connections, warmup, rounds, seconds } = options;
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${loadavg()[0]}, Node ${process.version}.`,
  );
  console.log(`${connections} connections, ${warmup} s of warm-up, ${rounds} rounds of ${seconds} s.`);
  for (const { name, about, run } of MEASUREMENTS) {
    if (!chosen.includes(name) && !chosen.includes("all")) continue;
    console.log(`\n### ${name}: ${about}\n`);
    try {
      const { rows, note } = await run(options);
      console.log(`${markdown(rows)}\n\n${note}`);
    } catch (error) {
      console.error(error);
      process.exitCode = 1;
    }
  }
}

await program
  .name("npm run bench --")
  .description("Measure Patchbay beside the upstream itself, a bare forwarding Worker and mcp-hub")
  .addArgument(
    new Argument("[scenarios...]")
      .choices(["all", ...MEASUREMENTS.map(({ name }) => name)])
      .default(["small"]),
  )
  .option("--connections <n>", "clients calling side by side", count, 16)
  .option("--warmup <seconds>", "load that each contender gets before it is measured", count, 15)
  .option("--rounds <n>", "turns that each contender gets", count, 5)
  .option("--seconds <n>", "length of a turn", count, 3)
  .option("--profile", "show where Patchbay spends its time, instead of comparing")
  .option(
    "--match <pattern>",
    'only the features that match, such as "^MCP github"',
    (text) => new RegExp(text),
  )
  .addOption(new Option("--only <contenders...>", "leave the others out").choices(Object.keys(ENTRANTS)))
  .addOption(
    new Option("--quick", "a few seconds: proves the set-up, but is too cold for figures").implies({
      warmup: 1,
      rounds: 1,
      seconds: 1,
    }),
  )
  .addHelpText(
    "after",
    `\nScenarios (small by default, or all):\n${MEASUREMENTS.map(({ name, about }) => `  ${name.padEnd(17)}${about}`).join("\n")}`,
  )
  .action(bench)
  .parseAsync();
