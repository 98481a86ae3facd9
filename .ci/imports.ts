// The rules about imports that Biome cannot state (the rest are in biome.json). They concern the imports
// that remain at run time, so `import type` is free.
import { globSync } from "node:fs";
import { build } from "esbuild";
import { FOR_NODE } from "../cli/pack.ts";
import manifest from "../package.json" with { type: "json" };

interface Import {
  from: string;
  to: string;
}

const { metafile } = await build({
  entryPoints: globSync("{cli,core}/**/*.{ts,tsx}").filter((path) => !path.endsWith(".d.ts")),
  bundle: true,
  splitting: true,
  packages: "external",
  format: "esm",
  loader: { ".sql": "empty", ".md": "empty", ".html": "empty", ".txt": "empty" },
  outdir: "unwritten",
  write: false,
  metafile: true,
});
const imports: Import[] = Object.entries(metafile.inputs).flatMap(([from, file]) =>
  file.imports.filter(({ external }) => !external).map(({ path }) => ({ from, to: path })),
);

/** A feature's folder, or the file itself when it stands directly in core/. */
const featureOf = (path: string) => path.split("/").slice(0, 2).join("/");
const show = ({ from, to }: Import) => `\n  ${from} imports ${to}`;
const crossings = imports.filter(
  ({ from, to }) => from.startsWith("core/") && featureOf(from) !== featureOf(to),
);

/** The shortest chain of imports that leads from a feature back to it. */
function cycleThrough(feature: string): Import[] | undefined {
  const chains = new Map<string, Import[]>([[feature, []]]);
  for (const [reached, chain] of chains) {
    for (const step of crossings.filter(({ from }) => featureOf(from) === reached)) {
      const next = featureOf(step.to);
      if (next === feature) return [...chain, step];
      if (!chains.has(next)) chains.set(next, [...chain, step]);
    }
  }
}

/** The packages that an installed command uses. The Worker's own come bundled. */
async function packagesOfCommand(): Promise<Set<string>> {
  const { metafile } = await build({ ...FOR_NODE, write: false, metafile: true });
  const used = Object.values(metafile.outputs).flatMap(({ imports }) =>
    imports.filter(({ external }) => external),
  );
  const names = used.flatMap(({ path }) => /^(@[^/]+\/)?[\w-]+(?=\/|$)/.exec(path)?.[0] ?? []);
  // Wrangler is imported only to build, and Playwright's server is run without being imported.
  return new Set([...names.filter((name) => name !== "wrangler"), "@playwright/mcp"]);
}

const misplaced = (await packagesOfCommand()).symmetricDifference(
  new Set(Object.keys(manifest.dependencies)),
);
const cycles = [...new Set(crossings.map(({ from }) => featureOf(from)))].map(cycleThrough);
const problems = new Set([
  ...cycles.flatMap((cycle) =>
    cycle ? `Features of core form a cycle:${cycle.map(show).sort().join("")}` : [],
  ),
  ...imports
    .filter(
      ({ from, to }) =>
        to === "core/catalogue.ts" && from.startsWith("core/") && from !== "core/built-in-tools.ts",
    )
    .map((found) => `Only entry points import the catalogue:${show(found)}`),
  ...imports
    .filter(
      ({ from, to }) =>
        from.startsWith("cli/") && !/^(cli\/|core\/(manual\/|text-place)|package\.json)/.test(to),
    )
    .map(
      (found) =>
        `cli shares only types, the search of the manual and text-place.ts with the server:${show(found)}`,
    ),
  ...[...misplaced].map(
    (name) =>
      `"dependencies" lists just what cli imports, and all else is in "devDependencies": move ${name}`,
  ),
]);

for (const problem of problems) console.error(problem);
process.exitCode = problems.size > 0 ? 1 : 0;
