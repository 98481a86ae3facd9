// Puts an agent's skills and files in its working folder. Each is written once for a version, so that what the agent
// makes of a file stays until that file is changed in Patchbay.
import { lstat, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { AgentCalls } from "../../../core/runners/wire/agents.ts";
import { Refusal } from "../ability.ts";
import type { Machine } from "../machine.ts";
import { inTurn } from "./in-turn.ts";

type Versions = Map<string, string>;

/** Git runs programs that its own folder names, so nothing is ever put there. */
async function inside(folder: string, path: string): Promise<string> {
  const parts = path.split("/");
  const refuse = (why: string) =>
    new Refusal("runner_failed", `"${path}" cannot go in the agent's working folder: ${why}.`);
  if (parts.some((part) => /^(\.{0,2}|\.git)$|\\/i.test(part)))
    throw refuse("the runner writes no such path");
  for (let depth = 1; depth < parts.length; depth++) {
    const above = await lstat(join(folder, ...parts.slice(0, depth))).catch(() => undefined);
    if (above && !above.isDirectory()) throw refuse("a link or a file stands in place of its folder");
  }
  return join(folder, path);
}

export function openDeliveries(machine: Machine) {
  const perAgent = inTurn();

  function withRecord<Result>(
    agent: string,
    change: (delivered: Versions, folder: string) => Promise<Result>,
  ) {
    return perAgent(agent, async () => {
      const record = join(await machine.folder("agents", agent), "delivered.json");
      const delivered: Versions = new Map(JSON.parse(await readFile(record, "utf8").catch(() => "[]")));
      const result = await change(delivered, await machine.workingFolder({ agent }));
      await writeFile(`${record}.new`, JSON.stringify([...delivered]));
      await rename(`${record}.new`, record);
      return result;
    });
  }

  return {
    compare: ({ agent, versions }: AgentCalls["agents.compare"]["input"]) =>
      withRecord(agent, async (delivered, folder) => {
        for (const path of [...delivered.keys()].filter((path) => !Object.hasOwn(versions, path))) {
          await rm(await inside(folder, path), { recursive: true, force: true });
          delivered.delete(path);
        }
        return Object.keys(versions).filter((path) => delivered.get(path) !== versions[path]);
      }),
    put: ({ agent, path, version, files }: AgentCalls["agents.put"]["input"]) =>
      withRecord(agent, async (delivered, folder) => {
        if (delivered.get(path) === version) return null;
        // Only a skill replaces a whole folder. A file must not take the place of one that the agent has filled.
        await rm(await inside(folder, path), { recursive: !Object.hasOwn(files, path), force: true });
        for (const [name, base64] of Object.entries(files)) {
          const target = await inside(folder, name);
          const bytes = Buffer.from(base64, "base64");
          const isScript = bytes.toString("latin1", 0, 2) === "#!";
          await mkdir(dirname(target), { recursive: true });
          await writeFile(target, bytes, { flag: "wx", mode: isScript ? 0o700 : 0o600 });
        }
        delivered.set(path, version);
        return null;
      }),
  };
}
