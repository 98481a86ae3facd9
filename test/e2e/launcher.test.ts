import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "./support/cleanup.ts";
import { ROOT, run } from "./support/command.ts";

const LAUNCHER = join(ROOT, "cli/launch.js");
const COMMAND = join(ROOT, "cli/patchbay.js");
const INSTALL = `[ "$1" = create ] && mkdir -p "$4/bin" && ln -s "${process.execPath}" "$4/bin/node"`;
const AS_NODE_20 = `--import=data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.0.0"})`;

/** A machine with an old Node and nothing on its PATH but what a test puts in `folder`. */
function oldMachine() {
  const folder = temporaryFolder();
  const env = { PATH: folder, XDG_CACHE_HOME: folder };
  const launch = (...args: string[]) => run(process.execPath, [AS_NODE_20, LAUNCHER, ...args], { env }).ended;
  const micromamba = (script: string) =>
    writeFileSync(join(folder, "micromamba"), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
  const patchbay = (...args: string[]) =>
    run(process.execPath, [AS_NODE_20, COMMAND, ...args], { env }).ended;
  return { launch, patchbay, micromamba };
}

test("passes on arguments and the exit code", async () => {
  const script = "console.log(process.argv[1]); process.exit(7)";
  expect(await run(process.execPath, [LAUNCHER, "-e", script, "two words"]).ended).toEqual({
    code: 7,
    output: "two words\n",
  });
});

test("passes on a signal, and reports a death by it as a shell would", async () => {
  const child = run(process.execPath, [LAUNCHER, "-e", "console.log('up'); setTimeout(() => {}, 60000)"]);
  await child.printed(/up/);
  child.signal("SIGTERM");
  expect((await child.ended).code).toBe(143);
});

test("says in one line which Node is needed when it cannot fetch it", async () => {
  const { code, output } = await oldMachine().launch("-p", "1");
  expect(code).toBe(1);
  expect(output).toMatch(/^Patchbay needs Node 24 or later.*\n$/);
});

test("installs Node through micromamba once, and keeps nothing of a failed attempt", async () => {
  const { launch, micromamba } = oldMachine();

  micromamba(`${INSTALL}; exit 1`);
  expect(await launch("-p", "6 * 7")).toMatchObject({
    code: 1,
    output: expect.stringContaining("could not install"),
  });
  micromamba(INSTALL);
  expect((await launch("-p", "6 * 7")).output).toMatch(/^Installing Node 24.*\n42\n$/);
  expect((await launch("-p", "6 * 7")).output).toBe("42\n");
});

test("the command starts no second Node, unless the first is too old", async () => {
  const env = { NODE_OPTIONS: "--import=data:text/javascript,console.log(`started`)" };
  const { output } = await run(process.execPath, [COMMAND, "--version"], { env }).ended;
  expect(output).toMatch(/^started\n[\d.]+\n$/);

  const { patchbay, micromamba } = oldMachine();
  micromamba(INSTALL);
  expect((await patchbay("--version")).output).toMatch(/^Installing Node 24.*\n[\d.]+\n$/);
});
