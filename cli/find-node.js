// Plain JavaScript, because it has to start on whichever Node the machine has.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

const MAJOR = 24;

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Installs beside `home` and then links to it, so an interrupted or concurrent install is never used. */
function install(home) {
  if (spawnSync("micromamba", ["--version"]).error) {
    fail(
      `Patchbay needs Node ${MAJOR} or later, and this is ${process.version}: see https://nodejs.org/download`,
    );
  }
  console.error(`Installing Node ${MAJOR} from conda-forge in ${home} (once)`);
  mkdirSync(dirname(home), { recursive: true });
  const folder = mkdtempSync(`${home}-`);
  const prefix = join(folder, "env");
  const args = ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", `nodejs=${MAJOR}`];
  const { status } = spawnSync("micromamba", args, { stdio: ["ignore", "ignore", "inherit"] });
  if (status === 0 && !existsSync(home)) {
    rmSync(home, { force: true });
    return symlinkSync(prefix, home);
  }
  rmSync(folder, { recursive: true });
  if (status !== 0) fail(`micromamba could not install Node ${MAJOR}, which Patchbay needs.`);
}

function findNode() {
  if (Number.parseInt(process.versions.node, 10) >= MAJOR) return process.execPath;
  const home = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "patchbay", `node${MAJOR}`);
  if (!existsSync(home)) install(home);
  return join(home, "bin", "node");
}

/** Node 24 or later. It comes first on the PATH, so that what it starts runs on it too. */
export const node = findNode();
process.env.PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;
