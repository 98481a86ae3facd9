import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { GENERATIONS } from "../support/clients/rpc.ts";
import { listen } from "../support/http/listen.ts";
import { newKey } from "../support/make.ts";
import { atEnd, temporaryFolder } from "./support/cleanup.ts";
import { ROOT, run } from "./support/command.ts";
import { startConformanceFixture } from "./support/conformance-fixture.ts";
import { startPatchbay } from "./support/patchbay.ts";

const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance");

/** The suite cannot send a key. All else goes on as it came, even the Host header, which `fetch` would replace. */
async function addingKey(url: string, key: object): Promise<string> {
  const shim = await listen(async (incoming) => {
    const { method, signal } = incoming;
    const headers = { ...Object.fromEntries(incoming.headers), ...key };
    const body = Buffer.from(await incoming.arrayBuffer());
    return new Promise((resolve, reject) => {
      const outgoing = request(url, { method, headers, signal }, (reply) =>
        resolve(new Response(Readable.toWeb(reply), { status: reply.statusCode, headers: reply.headers })),
      );
      outgoing.on("error", reject).end(body);
    });
  });
  atEnd(shim.stop);
  return `${shim.url}/mcp`;
}

/** The checks that failed or warned, by scenario. */
async function faultsAt(url: string, revision: string): Promise<Record<string, string[]>> {
  const results = temporaryFolder();
  const args = ["server", "--url", url, "--requirements", revision, "--output-dir", results];
  await run(process.execPath, [join(SUITE, "dist/index.js"), ...args]).ended;
  const faultsIn = (folder: string) =>
    JSON.parse(readFileSync(join(results, folder, "checks.json"), "utf8"))
      .filter(({ status }) => status === "FAILURE" || status === "WARNING")
      .map(({ id, errorMessage }) => `${id}: ${errorMessage}`);
  return Object.fromEntries(
    readdirSync(results).map((folder) => [
      folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ""),
      faultsIn(folder),
    ]),
  );
}

function requiredBy(revision: string): string[] {
  const [, listed] = /^server:\n((?: {2}- .*\n)+)/m.exec(
    readFileSync(join(SUITE, `requirements/${revision}.yaml`), "utf8"),
  );
  return listed.match(/\w[\w-]+/g);
}

test.each(GENERATIONS)(
  "%s: the required scenarios pass, as does all that passes directly",
  { timeout: 240_000 },
  async (revision) => {
    const [patchbay, fixture] = await Promise.all([
      startPatchbay(),
      startConformanceFixture(revision === "2026-07-28"),
    ]);
    atEnd(fixture.stop);
    await ok(patchbay.admin.post("/api/servers", { name: "fixture", url: fixture.url }));
    const key = await newKey(patchbay.admin, { grants: ["fixture"] });

    const relayed = await faultsAt(
      await addingKey(`${patchbay.url}/mcp-proxy/fixture`, key.headers),
      revision,
    );
    const direct = await faultsAt(fixture.url, revision);

    const passedDirectly = Object.keys(direct).filter((name) => direct[name].length === 0);
    expect(passedDirectly.length).toBeGreaterThan(25);
    const due = [...requiredBy(revision), ...passedDirectly];
    expect(relayed).toMatchObject(Object.fromEntries(due.map((name) => [name, []])));
  },
);
