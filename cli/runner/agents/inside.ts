import { lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Refusal } from "../ability.ts";

/** Git runs programs that its own folder names, so nothing is ever put there. */
export async function inside(folder: string, path: string): Promise<string> {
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

/** Replaces a file, or a link in its place. Only its owner may read it. */
export async function writeInside(folder: string, path: string, base64: string): Promise<void> {
  const target = await inside(folder, path);
  const bytes = Buffer.from(base64, "base64");
  const isScript = bytes.toString("latin1", 0, 2) === "#!";
  await mkdir(dirname(target), { recursive: true });
  await rm(target, { force: true });
  await writeFile(target, bytes, { flag: "wx", mode: isScript ? 0o700 : 0o600 });
}
