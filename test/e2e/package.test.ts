// These install with npm, so they need its registry or a warm cache.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { auditedCalls, newKey, newServer } from "../support/make.ts";
import { atEnd, temporaryFolder } from "./support/cleanup.ts";
import { ROOT, run, whenServing } from "./support/command.ts";

const SLOW = { timeout: 400_000 };

async function npm(cwd: string, ...args: string[]) {
  const { code, output } = await run("npm", args, { cwd, env: process.env }).ended;
  expect(code, output).toBe(0);
}

/** Installs into an empty project, and makes all of it read-only. */
async function install(source: string) {
  const project = temporaryFolder();
  await npm(project, "install", "--prefix", project, "--prefer-offline", "--no-audit", "--no-fund", source);
  execFileSync("chmod", ["-R", "a-w", project]);
  atEnd(() => execFileSync("chmod", ["-R", "u+w", project]));
  const modules = join(project, "node_modules");
  return { modules, patchbay: join(modules, ".bin/patchbay") };
}

async function expectMainJob({ modules, patchbay }) {
  const files = () => readdirSync(join(modules, "patchbay"), { recursive: true });
  const before = files();
  const server = await whenServing(run(patchbay, ["serve", "--port", "0"]));
  const docs = await newServer(server.admin);
  const key = await newKey(server.admin, { grants: [`${docs.name}@echo`] });

  expect((await rpcClient(key).call(`${docs.name}__echo`, { text: "installed" })).text).toBe("installed");
  await auditedCalls(server.admin, { server: docs.name });
  // Permissions do not stop root.
  expect(files()).toEqual(before);
  return server;
}

test("installed from npm pack, it serves, runs a runner and answers from its manual", SLOW, async () => {
  const cwd = temporaryFolder();
  await npm(ROOT, "pack", "--pack-destination", cwd);
  const installed = await install(join(cwd, readdirSync(cwd)[0]));
  const { modules, patchbay } = installed;
  expect(existsSync(join(modules, "wrangler"))).toBe(false);

  const { admin, url } = await expectMainJob(installed);

  const { token } = await ok(admin.post("/api/runners", { name: "workshop" }));
  writeFileSync(join(cwd, "runner.yaml"), "folder: work");
  await run(patchbay, ["runner", "--url", url], { cwd, env: { PATCHBAY_RUNNER_TOKEN: token } }).printed(
    /Connected to/,
  );

  const client = new Client({ name: "reader", version: "1" });
  await client.connect(new StdioClientTransport({ command: patchbay, args: ["docs-mcp"], cwd }));
  atEnd(() => client.close());
  const { content } = await client.callTool({
    name: "ask_patchbay",
    arguments: { question: "What is in the data folder?" },
  });
  expect(content[0].text).toContain("(docs/running.md)");
});

/** The URL of a new repository that holds the working tree. */
function gitUrl() {
  const repository = temporaryFolder();
  const git = (...args: string[]) => execFileSync("git", ["--git-dir", repository, ...args], { cwd: ROOT });
  const author = ["-c", "user.name=Patchbay", "-c", "user.email=patchbay@example.com"];
  git("init", "--quiet", "--bare");
  git("--work-tree", ROOT, "add", "--all");
  git("--work-tree", ROOT, ...author, "commit", "--quiet", "--no-gpg-sign", "--message", "The working tree");
  return `git+file://${repository}`;
}

test("installed from a Git URL, it serves", SLOW, async () => {
  await expectMainJob(await install(gitUrl()));
});

test("a global install from a Git URL, which npm cannot build, says what to type instead", SLOW, async () => {
  const prefix = temporaryFolder();
  const args = ["install", "--global", "--prefix", prefix, "--prefer-offline", "--loglevel=error", gitUrl()];

  const { code, output } = await run("npm", args, { env: process.env }).ended;

  expect(output).toContain('npm install -g "$(npm pack --silent git+<repository URL>)"');
  expect(code).toBe(1);
  expect(existsSync(join(prefix, "bin/patchbay"))).toBe(false);
});
