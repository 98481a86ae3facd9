import { expect, test, vi } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { lendOut, withAgents } from "../support/fleet.ts";
import { auditedCalls } from "../support/make.ts";
import { claudeCode } from "./support/claude-code.ts";
import { atEnd } from "./support/cleanup.ts";
import { startPatchbay } from "./support/patchbay.ts";

const email = "colleague@example.com";
const path = "/keyless/mcp";

async function sharedAgent() {
  const patchbay = await startPatchbay({ isolates: 2, settings: { MCP_INLINE_AUTH_ENABLED: "true" } });
  atEnd((await withAgents(patchbay.admin, ["writer"])).stop);
  await lendOut(patchbay.admin, "writer");
  await ok(patchbay.admin.post("/api/agents/writer/share", { email }));
  return { ...patchbay, code: () => /(\d{6}) is your Patchbay code/.exec(patchbay.logs.join())?.[1] };
}

test("a colleague with no key signs in from Claude Code and runs a playbook", async () => {
  const patchbay = await sharedAgent();
  const claude = await claudeCode();
  await claude.type(`claude mcp add --transport http team ${patchbay.url}${path}`);

  const { tools, results } = await claude.converse([
    { name: "mcp__team__request_login", input: { email } },
    {
      name: "mcp__team__verify_login",
      input: async () => ({ code: await vi.waitUntil(patchbay.code, 20_000) }),
    },
    { name: "mcp__team__run_playbook", input: { name: "report", input: "May" } },
  ]);

  expect(tools.filter((name) => name.startsWith("mcp__team__"))).toHaveLength(5);
  expect(JSON.stringify(results.at(-1))).toContain("You said: /report May");
  const calls = await auditedCalls(patchbay.admin, { tool: "run_playbook" });
  expect(JSON.stringify(calls)).toContain(email);
  for (const log of ["/api/admin/mcp/calls", "/api/admin/audit"])
    expect(JSON.stringify(await ok(patchbay.admin.get(log)))).not.toContain(patchbay.code());
});

test("a login holds for its session alone, while the agent is shared, until DELETE", async () => {
  const patchbay = await sharedAgent();
  const [client, other] = [0, 1].map(() => rpcClient({ gateway: patchbay, headers: {} }, { path }));
  const session = (await client.initialize()).headers.get("mcp-session-id");
  await other.initialize();
  const call = async (tool: string, args = {}, by = client) => JSON.parse((await by.call(tool, args)).text);

  expect(await call("request_login", { email: "nobody@example.com" })).toEqual(
    await call("request_login", { email }),
  );
  const code = await vi.waitUntil(patchbay.code, 20_000);
  expect((await call("verify_login", { code }, other)).code).toBe("no_pending_login");
  expect((await call("verify_login", { code })).agents).toEqual(["writer"]);
  expect((await call("verify_login", { code, email }, other)).code).toBe("invalid_code");
  expect((await call("list_playbooks", {}, other)).code).toBe("login_required");
  expect((await call("ask", { message: "hi" })).response).toBe("You said: hi");
  await ok(patchbay.admin.delete(`/api/agents/writer/share/${email}`));
  expect((await call("ask", { message: "hi" })).code).toBe("no_agents_available");
  await patchbay.runCron();
  await patchbay.fetch(path, { method: "DELETE", headers: { "mcp-session-id": session } });
  expect((await client.request("ping")).status).toBe(404);

  await patchbay.restart({ settings: { MCP_INLINE_AUTH_ENABLED: "false" } });
  expect((await other.request("ping")).raw).toContain("MCP_INLINE_AUTH_ENABLED");
});
