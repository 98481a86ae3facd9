// Puts an agent's skills and files in its working folder. Each is written once for a version, so that what the agent
// makes of a file stays until that file is changed in Patchbay. One that is gone is written again.
import { lstat, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AgentCalls } from "../../../core/runners/wire/agents.ts";
import type { Machine } from "../machine.ts";
import { inTurn } from "./in-turn.ts";
import { inside, writeInside } from "./inside.ts";

type Versions = Map<string, string>;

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
        for (const path of delivered.keys()) {
          // What now lies behind a link is not ours to look at or remove.
          const target = await inside(folder, path).catch(() => undefined);
          if (!Object.hasOwn(versions, path)) {
            if (target) await rm(target, { recursive: true, force: true });
            delivered.delete(path);
          } else if (target && !(await lstat(target).catch(() => undefined))) {
            delivered.delete(path);
          }
        }
        return Object.keys(versions).filter((path) => delivered.get(path) !== versions[path]);
      }),
    put: ({ agent, path, version, files }: AgentCalls["agents.put"]["input"]) =>
      withRecord(agent, async (delivered, folder) => {
        if (delivered.get(path) === version) return null;
        // Only a skill replaces a whole folder. A file must not take the place of one that the agent has filled.
        await rm(await inside(folder, path), { recursive: !Object.hasOwn(files, path), force: true });
        for (const [name, base64] of Object.entries(files)) await writeInside(folder, name, base64);
        delivered.set(path, version);
        return null;
      }),
  };
}
