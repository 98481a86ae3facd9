import { jwtDecrypt } from "jose";
import { expect, test } from "vitest";
import { ok, restClient } from "../../support/clients/rest.ts";
import { auditedCalls, newUser } from "../../support/setup.ts";
import { teamWithAgent } from "../files/team.ts";

const name = "helper";
const FILES = "/api/agents/helper/files";
const SECRET = "marmalade sandwiches";
const given = { name, files: { ".env": `LUNCH=${SECRET}` }, files_b64: { "certs/client.p12": "/wAB" } };
const bundleOf = async (team) => (await ok(team.get(`${FILES}/content?path=.credentials.enc`))).content;

test("injected files are reported, and are in no listing, export or audit row", async () => {
  const { team, tool } = await teamWithAgent();

  expect((await tool("inject_credentials", given)).files_written).toEqual([".env", "certs/client.p12"]);
  await team.post("/api/agents/helper/credentials/inject", { files: { [SECRET]: ".env" } });

  expect((await tool("get_credential_status", { name })).files).toEqual({
    ".env": { exists: true, size: 26, modified: expect.any(String) },
    "certs/client.p12": { exists: true, size: 3, modified: expect.any(String) },
    ".mcp.json": { exists: false },
    ".credentials.enc": { exists: false },
  });
  expect((await ok(team.get(FILES))).files).toEqual([]);
  expect((await tool("export_agent_data", { name })).file_count).toBe(0);
  const audited = await auditedCalls(team, { tool: "inject_credentials" }, 2);
  expect(audited[0].arguments_json).toContain("helper");
  expect(JSON.stringify([audited, await ok(team.get("/api/admin/audit"))])).not.toMatch(/marmalade|\/wAB/);

  await ok(team.delete("/api/agents/helper/credentials?path=.env"));
  expect((await tool("get_credential_status", { name })).files[".env"]).toEqual({ exists: false });
});

test("only listed paths are taken, within limits, and a refused call stores nothing", async () => {
  const { tool } = await teamWithAgent();
  const inject = async (files) => (await tool("inject_credentials", { name, files })).code;
  const many = (count, prefix) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}${at}.key`, "x"]));

  for (const path of [".bashrc", ".ssh/authorized_keys", "../x.pem", "/etc/x.pem", ".config/gcloud/../../x"])
    expect(await inject({ ".env": "A=1", [path]: "x" }), path).toBe("invalid_input");
  expect(await inject({})).toBe("invalid_input");
  expect(await inject({ ".env": "x".repeat(70_000) })).toBe("too_large");
  expect((await tool("get_credential_status", { name })).files[".env"].exists).toBe(false);
  expect([await inject(many(30, "a")), await inject(many(30, "a")), await inject(many(1, "b"))]).toEqual([
    undefined,
    undefined,
    "too_large",
  ]);
});

test("a bundle opens with the workspace's key, and restores here or in another workspace", async () => {
  const [here, there] = [await teamWithAgent(), await teamWithAgent()];
  expect((await here.tool("export_credentials", { name })).code).toBe("not_found");
  expect((await here.tool("import_credentials", { name })).code).toBe("not_found");
  await here.tool("inject_credentials", given);

  expect((await here.tool("export_credentials", { name })).files_exported).toBe(2);
  const content = await bundleOf(here.team);
  const { encryption_key } = await here.tool("get_credential_encryption_key");

  const { payload } = await jwtDecrypt(content, Uint8Array.fromHex(encryption_key));
  expect(payload.files).toEqual({ ".env": btoa(`LUNCH=${SECRET}`), "certs/client.p12": "/wAB" });
  await here.tool("inject_credentials", { name, files: { ".env": "" } });
  await here.tool("import_credentials", { name });
  expect((await here.tool("get_credential_status", { name })).files[".env"].size).toBe(26);

  await ok(there.team.put(FILES, { path: ".credentials.enc", content }));
  expect((await there.tool("import_credentials", { name })).code).toBe("credential_unusable");
  expect((await there.tool("import_credentials", { name, encryption_key })).files_written).toHaveLength(2);
  expect(await ok(here.team.get("/api/credentials/encryption-key"))).toMatchObject({ encryption_key });
  const audited = [
    await auditedCalls(here.team, { tool: "get_credential_encryption_key" }, 2),
    await auditedCalls(there.team, { tool: "import_credentials" }, 2),
  ];
  expect(JSON.stringify(audited)).not.toContain(encryption_key);
});

test("an agent, another member and a key that only reads are refused", async () => {
  const { team, chat } = await teamWithAgent(
    ({ results }) => results[0] ?? [{ call: "inject_credentials", with: given }],
  );
  const member = await newUser(team);
  const { api_key } = await ok(team.post("/api/mcp/keys", { name: "watch", scope: "ops" }));

  expect(await chat("go")).toContain("Only a person");
  expect((await member.post("/api/agents/helper/credentials/export")).status).toBe(403);
  for (const actor of [member, restClient(api_key)])
    expect((await actor.get("/api/credentials/encryption-key")).status).toBe(403);
});

test("a held call does not show its secrets to the approver", async () => {
  const { team, tool } = await teamWithAgent();
  await ok(
    team.post("/api/rules", { name: "ask-first", effect: "ask", tools: ["patchbay@inject_credentials"] }),
  );

  expect((await tool("inject_credentials", given)).code).toBe("approval_required");

  const { text } = await team.get("/api/operator-queue");
  expect(text).toContain("helper");
  expect(text).not.toContain("marmalade");
});
