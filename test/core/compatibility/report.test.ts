import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { teamWithAgent } from "../files/team.ts";

const SETTINGS = "/api/agents/helper/settings";

test("the report names what is wrong, never a secret, and passes a sound agent", async () => {
  const { team, tool } = await teamWithAgent();
  const report = () => tool("get_agent_compatibility_report", { agent_name: "helper", include_ai: false });
  await ok(team.put(SETTINGS, { instructions: "Be brief.", description: "Brief" }));
  expect(await report()).toMatchObject({
    overall_status: "compatible",
    hard_count: 0,
    soft_count: 0,
    info_count: 0,
  });

  const key = `ghp_${"a1".repeat(18)}`;
  const files = { "notes.md": key, ".env.example": "SET=\nUNSET=", ".patchbay/pipelines/bad.yaml": "[" };
  for (const [path, content] of Object.entries(files))
    await ok(team.put("/api/agents/helper/files", { path, content }));
  await ok(team.put(SETTINGS, { instructions: `Use ${key}` }));
  await tool("inject_credentials", {
    name: "helper",
    files: { ".env": "export SET=hush", ".mcp.json": "{hush" },
  });
  const { checks, ...totals } = await report();

  expect(totals).toMatchObject({ overall_status: "issues", hard_count: 3, soft_count: 2, info_count: 1 });
  const failed = checks.filter(({ status }) => status === "fail");
  expect(Object.fromEntries(failed.map(({ check_id, message }) => [check_id, message]))).toMatchObject({
    key_in_files: expect.stringContaining("notes.md"),
    env_example: expect.stringContaining(": UNSET."),
    pipelines: expect.stringContaining("bad"),
  });
  expect(JSON.stringify(checks)).not.toMatch(/ghp_|hush/);
});
