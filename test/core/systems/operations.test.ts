import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { skillText } from "../../support/git-host.ts";
import { newUser } from "../../support/setup.ts";
import { teamWithAgent } from "../files/team.ts";

const MANIFEST = `
name: desk
description: The support desk
prompt: Answer in English.
default_tags: [support]
agents:
  orchestrator:
    template: local:orchestrator
  triage:
    template: local:triage
    max_parallel: 5
    skills: [tone]
    tags: [inbox]
    schedules:
      - {name: digest, cron: "0 9 1 1 *", message: /digest, timezone: Europe/Paris}
permissions:
  preset: orchestrator-workers
`;

async function deskTeam() {
  const made = await teamWithAgent(({ system, message, results }) =>
    message === "list_agents" ? (results[0] ?? [{ call: message }]) : system || "none",
  );
  const { team, tool, chat } = made;
  await ok(team.post("/api/skills/library", { content: skillText("tone") }));
  return {
    ...made,
    deploy: (manifest = MANIFEST, options = {}) => tool("deploy_system", { manifest, ...options }),
    exported: async () => (await rpcClient(team).call("get_system_manifest", { system_name: "desk" })).text,
    agentNames: async () => (await ok(team.get("/api/agents"))).map(({ name }) => name),
    // What the agent itself is told, which is what a permission is for.
    callees: async (name) =>
      JSON.parse(await chat("list_agents", name))
        .map((agent) => agent.name)
        .filter((other) => other !== name),
    schedules: async () => (await tool("list_agent_schedules", { agent_name: "desk-triage" })).schedules,
  };
}

test("a manifest makes its team, and deploying it again changes nothing", async () => {
  const { deploy, exported, agentNames, callees, schedules, tool, chat } = await deskTeam();
  const members = ["desk-orchestrator", "desk-triage"];
  expect(await deploy(MANIFEST, { dry_run: true })).toMatchObject({
    status: "valid",
    agents_to_create: members,
  });
  expect(await agentNames()).toEqual(["helper"]);

  expect(await deploy()).toMatchObject({
    status: "deployed",
    agents_created: members,
    permissions_configured: 1,
    schedules_created: 1,
    prompt_updated: true,
    warnings: [],
  });
  const before = [await exported(), await schedules()];
  expect(await deploy()).toMatchObject({
    status: "deployed",
    agents_created: [],
    agents_kept: members,
    schedules_created: 0,
    prompt_updated: false,
  });

  expect([await exported(), await schedules()]).toEqual(before);
  expect(await agentNames()).toEqual([...members, "helper"]);
  expect([await callees("desk-orchestrator"), await callees("desk-triage")]).toEqual([["desk-triage"], []]);
  expect(await chat("Hi", "desk-triage")).toContain("Answer in English.");
  expect(await chat("Hi", "helper")).not.toContain("English");
  expect((await tool("list_systems")).systems).toMatchObject([
    { name: "desk", agent_count: 2, agents: [{}, { template: "local:triage" }] },
  ]);
});

test("a changed manifest takes away what it gave, and not what was added by hand", async () => {
  const { deploy, tool, callees, schedules, agentNames } = await deskTeam();
  const triage = { agent_name: "desk-triage" };
  await deploy();
  await tool("tag_agent", { ...triage, tag: "by-hand" });
  await tool("create_agent_schedule", {
    ...triage,
    name: "by-hand",
    cron_expression: "0 0 1 1 *",
    message: "Hi",
  });
  await deploy(MANIFEST.replace("0 9 1 1", "0 8 1 1"));
  expect(await schedules()).toContainEqual(
    expect.objectContaining({ name: "digest", cron_expression: "0 8 1 1 *" }),
  );

  const report = await deploy(
    "name: desk\nagents: {triage: {template: local:triage, max_parallel: 2}}\npermissions: {preset: none}",
  );

  expect(report.warnings).toEqual([expect.stringContaining("'desk-orchestrator' is not in the manifest")]);
  expect((await tool("get_agent_tags", triage)).tags).toEqual(["by-hand", "desk"]);
  expect((await tool("get_agent_skills", triage)).skills.map(({ name }) => name)).toEqual([
    "digest",
    "triage",
  ]);
  expect(await schedules()).toMatchObject([{ name: "by-hand" }]);
  expect((await tool("get_agent", { name: "desk-triage" })).max_parallel).toBe(2);
  expect([await callees("desk-orchestrator"), await callees("desk-triage")]).toEqual([[], []]);
  expect(await agentNames()).toContain("desk-orchestrator");
});

test("an export deploys to the same system in another workspace", async () => {
  const [here, there] = [await deskTeam(), await deskTeam()];
  await here.deploy();
  await ok(here.team.put("/api/agents/desk-triage/settings", { instructions: "Edited: by hand\n# twice" }));
  const manifest = await here.exported();

  expect(await there.deploy(manifest)).toMatchObject({ status: "deployed", warnings: [] });
  expect(await there.exported()).toBe(manifest);
  expect(await there.chat("Hi", "desk-triage")).toContain("Edited: by hand\n# twice");
  expect(await there.schedules()).toMatchObject([{ timezone: "Europe/Paris" }]);
  expect(await there.callees("desk-orchestrator")).toEqual(["desk-triage"]);
});

test("a member that fails stops a strict deployment whole, and otherwise only itself", async () => {
  const { deploy, agentNames } = await deskTeam();
  const broken = MANIFEST.replace("[tone]", "[typo]");
  const failed = [
    { name: "desk-triage", short_name: "triage", status_code: 404, reason: expect.stringContaining("typo") },
  ];

  expect(await deploy(broken, { dry_run: true })).toMatchObject({ status: "invalid", failed });
  expect(await deploy(broken, { strict: true })).toMatchObject({ status: "failed", failed });
  expect(await agentNames()).toEqual(["helper"]);
  expect(await deploy(broken)).toMatchObject({
    status: "partial",
    agents_created: ["desk-orchestrator"],
    failed,
  });
  expect(await deploy()).toMatchObject({ status: "deployed", agents_created: ["desk-triage"] });
});

test("a manifest takes over neither an agent nor a system that is not its own", async () => {
  const { team, deploy } = await deskTeam();
  await ok(team.post("/api/agents", { name: "desk-triage", instructions: "Mine" }));

  expect(await deploy()).toMatchObject({ status: "partial", failed: [{ status_code: 409 }] });
  expect((await ok(team.get("/api/agents/desk-triage"))).instructions).toBe("Mine");
  const member = await newUser(team);
  expect((await member.post("/api/systems/deploy", { manifest: MANIFEST })).status).toBe(403);
  expect((await member.get("/api/systems/desk/manifest")).status).toBe(403);
  expect((await ok(member.get("/api/systems"))).systems).toEqual([]);
});

test("a manifest may come in a code fence, or with other line ends", async () => {
  const { deploy } = await deskTeam();
  for (const manifest of [`\`\`\`yaml${MANIFEST}\`\`\`\n`, MANIFEST.replaceAll("\n", "\r")])
    expect(await deploy(manifest, { dry_run: true })).toMatchObject({ status: "valid", warnings: [] });
});

test("a faulty manifest is refused with its cause, and a key that is not used is a warning", async () => {
  const { deploy } = await deskTeam();
  const one = "name: desk\nagents: {a: {template: local:blank}}\n";
  const causes = {
    "": "name: Required",
    "name: desk\nagents:\n\ta: 1": "line 3",
    "name: desk\nagents: {Bad_Name: {template: local:blank}}": "lower-case",
    "name: desk\nagents:\n  a:": "agents.a",
    [MANIFEST.replace("0 9 1 1 *", "often")]: "agents.triage.schedules.0.cron",
    [`${one}name: twice`]: "unique",
    [`${one}permissions: {explicit: {a: [b]}}`]: '"b" is not one of the agents',
    [`${one}permissions: {preset: none, explicit: {}}`]: "either",
  };
  for (const [manifest, cause] of Object.entries(causes))
    expect((await deploy(manifest)).error, manifest).toContain(cause);

  const { warnings } = await deploy(`${one}promt: x\npermissions: {preset: orchestrator-workers}`, {
    dry_run: true,
  });
  expect(warnings).toEqual([expect.stringContaining("promt"), expect.stringContaining("orchestrator")]);
});

test("a restart cancels the members' work and nobody else's", async () => {
  const { team, tool } = await teamWithAgent(() => new Promise(() => {}));
  await tool("deploy_system", { manifest: "name: desk\nagents: {a: {template: local:blank}}" });
  const start = async (agent_name: string) => {
    const { execution_id } = await tool("chat_with_agent", { agent_name, message: "Work", async: true });
    return { agent_name, execution_id };
  };
  const [inside, outside] = [await start("desk-a"), await start("helper")];
  expect((await (await newUser(team)).post("/api/systems/desk/restart")).status).toBe(403);

  expect(await tool("restart_system", { system_name: "desk" })).toEqual({
    restarted: ["desk-a"],
    failed: [],
  });

  expect((await tool("get_execution_result", inside)).status).toBe("cancelled");
  expect((await tool("get_execution_result", outside)).status).toBe("running");
  await ok(team.post(`/api/agents/helper/executions/${outside.execution_id}/cancel`));
});
