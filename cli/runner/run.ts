import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { arch, hostname, platform } from "node:os";
import type { Offer } from "../../schema/runners.ts";
import { Failure } from "../failure.ts";
import { stopSignal } from "../stopping.ts";
import { abilities } from "./abilities.ts";
import type { Handler, Opened } from "./ability.ts";
import { readConfig } from "./config.ts";
import { stayLinked } from "./link.ts";
import { openMachine } from "./machine.ts";
import { endEveryTree } from "./processes.ts";

export interface RunnerOptions {
  url: string;
  config: string;
  tokenFile?: string;
}

/** There is no `--token`, since every process on the machine can read another's arguments. */
async function readToken(file: string | undefined): Promise<string> {
  const token = (file ? await readFile(file, "utf8") : process.env.PATCHBAY_RUNNER_TOKEN)?.trim();
  if (token && /^[!-~]+$/.test(token)) return token;
  throw new Failure("Give the runner's token in PATCHBAY_RUNNER_TOKEN, or in a file named by --token-file.");
}

export async function run({ url, config: path, tokenFile }: RunnerOptions): Promise<void> {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
    throw new Failure(`"${url}" is not an address that starts with http:// or https://.`);
  const config = readConfig(path, abilities);
  const machine = openMachine(config, { url: new URL(url).origin, token: await readToken(tokenFile) });
  const offer: Offer = { hostname: hostname(), platform: `${platform()}-${arch()}`, abilities: {} };
  const handlers = new Map<string, Handler>([
    ["runner.describe", () => offer],
    [
      "runner.remove_folders",
      ({ names }: { names: string[] }) => Promise.all(names.map(machine.removeFolders)).then(() => null),
    ],
  ]);
  const opened: Opened[] = [];
  try {
    for (const [{ name, open }, settings] of config.sections) {
      const ability = await open(machine, settings);
      opened.push(ability);
      offer.abilities[name] = ability.offer ?? {};
      for (const [verb, handler] of Object.entries(ability.handlers))
        handlers.set(`${name}.${verb}`, handler);
    }
    console.log(`Offering ${Object.keys(offer.abilities).join(", ") || "nothing"}, in ${config.folder}`);
    await Promise.race([stayLinked(machine.server, handlers), once(stopSignal(), "abort")]);
  } finally {
    await Promise.allSettled(opened.map((ability) => ability.close?.()));
    await endEveryTree();
  }
  process.exit(0);
}
