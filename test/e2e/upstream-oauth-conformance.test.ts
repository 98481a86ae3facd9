import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ROOT, run } from "./support/command.ts";
import { type Patchbay, startPatchbay } from "./support/patchbay.ts";

// docs/servers.md says why the other scenarios do not apply.
const SCENARIOS = [
  "metadata-default",
  "metadata-var1",
  "metadata-var2",
  "metadata-var3",
  "metadata-issuer-mismatch",
  "2025-03-26-oauth-metadata-backcompat",
  "scope-from-www-authenticate",
  "scope-from-scopes-supported",
  "scope-omitted-when-undefined",
  "scope-step-up",
  "scope-retry-limit",
  "token-endpoint-auth-basic",
  "token-endpoint-auth-post",
  "token-endpoint-auth-none",
  "pre-registration",
  "resource-mismatch",
  "offline-access-scope",
  "offline-access-not-supported",
  "authorization-server-migration",
  "iss-supported",
  "iss-not-advertised",
  "iss-supported-missing",
  "iss-wrong-issuer",
  "iss-unexpected",
  "iss-normalized",
];

let patchbay: Patchbay;
beforeAll(async () => {
  patchbay = await startPatchbay();
});

test.each(SCENARIOS)("Patchbay passes the client scenario auth/%s", async (scenario) => {
  const suite = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const command = `"${process.execPath}" "${join(import.meta.dirname, "support/oauth-scenario.ts")}"`;
  const preload = join(ROOT, "test/support/loopback.ts");
  const { code, output } = await run(
    process.execPath,
    ["--import", preload, suite, "client", "--scenario", `auth/${scenario}`, "--command", command],
    { env: { PATCHBAY_URL: patchbay.url, PATCHBAY_KEY: patchbay.admin.key } },
  ).ended;

  expect(output).toMatch(/ 0 failed, 0 warnings/);
  expect(code, output).toBe(0);
});
