import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { pingStatus } from "../../support/people.ts";
import { newKey, newUser, newWorkspace } from "../../support/setup.ts";

test("an ops key reads the REST API, and can neither write nor use MCP", async () => {
  const ops = await newKey(await newUser(await newWorkspace(), { role: "admin" }), { scope: "ops" });

  expect((await ops.get("/api/admin/mcp/calls")).status).toBe(200);
  expect((await ops.post("/api/mcp/keys", { name: "wider" })).body.reason).toContain("can only read");
  expect(await pingStatus(ops)).toBe(403);
});

test("an ops key works only while its owner is an admin", async () => {
  const team = await newWorkspace();
  const owner = await newUser(team, { role: "admin" });
  const ops = await newKey(owner, { scope: "ops" });
  await ok(ops.get("/api/users/me"));

  await ok(team.patch(`/api/users/${owner.id}`, { role: "member" }));

  expect((await ops.get("/api/users/me")).status).toBe(401);
  expect((await owner.post("/api/mcp/keys", { name: "again", scope: "ops" })).status).toBe(400);
});
