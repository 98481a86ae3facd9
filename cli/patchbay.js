#!/usr/bin/env node
import { existsSync } from "node:fs";
import module from "node:module";
import { fileURLToPath } from "node:url";
import { node } from "./find-node.js";

if (node === process.execPath) {
  module.enableCompileCache();
  // A checkout has the source, and an installed package what pack.ts made of it.
  await import(["main.ts", "../lib/main.js"].map((path) => new URL(path, import.meta.url)).find(existsSync));
} else {
  process.argv.splice(2, 0, fileURLToPath(import.meta.url));
  await import("./launch.js");
}
