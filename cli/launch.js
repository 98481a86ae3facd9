// Runs Node 24 with this process's arguments: `node cli/launch.js script.ts --flag`.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { fail, node } from "./find-node.js";

const child = spawn(node, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("error", (error) => fail(`Could not start ${node}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
