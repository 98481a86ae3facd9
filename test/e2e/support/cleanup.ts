import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished, TestRunner } from "vitest";

const forTheFile: (() => unknown)[] = [];
afterAll(async () => {
  for (const end of forTheFile.splice(0).reverse()) await end();
});

/** Runs when the test ends or, for what a `beforeAll` started, when the file does. Last in, first out. */
export function atEnd(end: () => unknown): void {
  if (TestRunner.getCurrentTest()) onTestFinished(async () => void (await end()));
  else forTheFile.push(end);
}

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "patchbay-e2e-"));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
