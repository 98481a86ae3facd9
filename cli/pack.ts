// npm runs this before it packs the project or installs it from Git. Node strips no types under node_modules, so a
// package holds the command as JavaScript, in lib/, beside the built Worker.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { BuildOptions } from "esbuild";
import { Failure, reportFailure } from "./failure.ts";

const ROOT = join(import.meta.dirname, "..");

export const FOR_NODE = {
  absWorkingDir: ROOT,
  entryPoints: ["cli/main.ts", "cli/serve/host.ts"],
  // All in one folder, as deep as cli/, so that paths from `import.meta` lead to the same places.
  outdir: "lib",
  entryNames: "[name]",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  logLevel: "warning",
} satisfies BuildOptions;

// To prepare a Git dependency, npm runs `npm install` in a temporary clone. That inherits `-g`, so it installs none of
// the clone's packages, and replaces the folder being installed with a link to the clone, which npm then deletes.
// Fetching the packages here would only turn this refusal into a success that leaves a dangling link.
const NO_PACKAGES = `The packages that build Patchbay are not installed. In a checkout, run \`npm ci\` first.
npm cannot build a Git URL during a global install, so pack it first:

  npm install -g "$(npm pack --silent git+<repository URL>)"`;

async function pack(): Promise<void> {
  if (!existsSync(join(ROOT, "node_modules/wrangler"))) throw new Failure(NO_PACKAGES);
  const [{ build }, { loadBundle }] = await Promise.all([import("esbuild"), import("./bundle.ts")]);
  await loadBundle();
  rmSync(join(ROOT, FOR_NODE.outdir), { recursive: true, force: true });
  await build(FOR_NODE).catch(() => process.exit(1));
}

if (import.meta.main) await pack().catch(reportFailure);
