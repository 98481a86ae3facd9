import { createHash } from "node:crypto";
import { gzipSync } from "fflate";
import { expect, test } from "vitest";
import { useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { skillText, tarOf } from "../../support/git-host.ts";
import { auditedCalls, newUser } from "../../support/setup.ts";
import { teamWithAgent } from "../files/team.ts";

const FOLDER = {
  "template.yaml": "name: Tide Tables\ndescription: Knows the tides",
  "CLAUDE.md": "Answer about tides.",
};
const packed = async (files, more = []) => gzipSync(await tarOf(files, more)).toBase64();

test("a packed folder becomes an agent with its instructions, skills, data and credential files", async () => {
  const { team, tool, chat, model } = await teamWithAgent();
  const link = { header: { name: "data/link", type: "symlink", linkname: "../../outside", size: 0 } };
  const files = {
    ".claude/skills/charts/SKILL.md": skillText("charts"),
    "data/ports.csv": "Dover",
    ".env": "A=1",
  };
  const archive = await packed(
    { ...FOLDER, ...files, "run.py": "", "data/.env": "B=2", "../escape": "", ".git/config": "" },
    [link],
  );

  const deployed = await tool("deploy_local_agent", { archive });

  const name = "tide-tables";
  expect(deployed).toMatchObject({
    status: "success",
    agent: { name, description: "Knows the tides" },
    verified: false,
    files_deployed: 5,
  });
  expect(deployed.warnings).toEqual([
    expect.stringContaining("../escape, data/link"),
    expect.stringContaining("run.py"),
  ]);
  expect((await ok(team.get(`/api/agents/${name}/files`))).files).toMatchObject([{ path: "ports.csv" }]);
  expect((await tool("get_credential_status", { name })).files[".env"].exists).toBe(true);
  await chat("hello", name);
  expect(JSON.stringify(model.prompts[0])).toMatch(/Answer about tides.*All about charts/);
  expect((await auditedCalls(team, { tool: "deploy_local_agent" }))[0].arguments_json).toBe(
    '{"archive":"[redacted]"}',
  );
});

test("a new version stops the one before, a re-send changes nothing, and another's agent is left running", async () => {
  const { team, tool } = await teamWithAgent();
  const deploy = async (text, actor = team) =>
    useTool(actor, "deploy_local_agent", {
      name: "helper",
      archive: await packed({ ...FOLDER, "CLAUDE.md": text }),
    });
  await ok(team.post("/api/agents", { name: "helper-2" }));

  expect((await deploy("one")).versioning).toEqual({
    base_name: "helper",
    previous_version: "helper",
    previous_version_stopped: true,
    new_version: "helper-3",
  });
  expect(await deploy("one")).toMatchObject({ status: "unchanged", agent: { name: "helper-3" } });
  expect((await deploy("two", await newUser(team))).versioning).toMatchObject({
    new_version: "helper-4",
    previous_version: null,
  });
  expect((await tool("list_agents")).map(({ status }) => status)).toEqual([
    "stopped",
    "running",
    "running",
    "running",
  ]);
});

test("a manifest is verified, and a bad archive leaves no agent behind", async () => {
  const { tool } = await teamWithAgent();
  const deploy = async (files) => tool("deploy_local_agent", { archive: await packed(files) });
  const listed = Object.entries(FOLDER).map(([path, text]) => ({
    path,
    sha256: createHash("sha256").update(text).digest("hex"),
  }));
  const whole = { ...FOLDER, ".patchbay-manifest.json": JSON.stringify(listed) };

  expect(await deploy({ ...whole, "CLAUDE.md": "cut", extra: "" })).toMatchObject({
    code: "MANIFEST_DRIFT",
    error: expect.stringContaining("CLAUDE.md, extra"),
  });
  expect((await deploy({ "CLAUDE.md": "x" })).error).toContain("no template.yaml");
  expect((await deploy({ "template.yaml": "version: 1" })).error).toContain("name: Required");
  expect((await deploy({ ...FOLDER, big: new Uint8Array(17 << 20) })).code).toBe("too_large");
  expect((await deploy({ ...FOLDER, ".patchbay/big": new Uint8Array(6 << 20) })).code).toBe("too_large");
  expect(await tool("list_agents")).toHaveLength(1);
  expect(await deploy(whole)).toMatchObject({
    verified: true,
    files_expected: 2,
    files_deployed: 2,
    agent: { name: "tide-tables" },
  });
});
