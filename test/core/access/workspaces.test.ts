import { describe, expect, test } from "vitest";
import { admin, ok, restClient } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newCredential, newKey, newServer, newUser, newWorkspace, unique } from "../../support/setup.ts";

describe.concurrent("workspaces", () => {
  test("are made and listed by instance admins alone, under names that are valid and free", async () => {
    const team = await newWorkspace();
    const owner = await newUser(team, { role: "owner" });

    const { workspaces } = await ok(admin.get(`/api/workspaces?cursor=${team.name.slice(0, -1)}`));

    expect(workspaces.map(({ name }) => name)).toContain(team.name);
    expect((await admin.post("/api/workspaces", { name: team.name })).status).toBe(409);
    expect((await admin.post("/api/workspaces", { name: "No Good" })).body.fields).toHaveProperty("name");
    expect((await owner.post("/api/workspaces", { name: unique("mine") })).status).toBe(403);
    expect((await owner.get("/api/workspaces")).status).toBe(403);
  });

  test("share no server, credential, person or key", async () => {
    const [ours, theirs] = await Promise.all([newWorkspace(), newWorkspace()]);
    const owner = await newUser(ours, { role: "owner" });
    const credential = await newCredential(theirs, { token: "their-token" });
    const [docs, stranger] = await Promise.all([newServer(theirs), newUser(theirs)]);

    for (const path of [
      `/api/servers/${docs.name}`,
      `/api/credentials/${credential}`,
      `/api/users/${stranger.id}`,
      `/api/mcp/keys/${stranger.keyId}`,
    ]) {
      expect([path, (await owner.get(path)).status]).toEqual([path, 404]);
      expect([path, (await owner.delete(path)).status]).toEqual([path, 404]);
    }
    expect((await owner.post("/api/mcp/keys", { name: "k", user_id: stranger.id })).status).toBe(400);
    expect((await rpcClient(owner).call(`${docs.name}__echo`)).error.code).toBe(-32602);
    expect(docs.received("tools/call")).toEqual([]);
  });

  test("can each have a server of the same name", async () => {
    const teams = await Promise.all([newWorkspace(), newWorkspace()]);
    for (const team of teams)
      await newServer(team, { tools: [{ name: "whose", run: () => team.name }] }, { name: "docs" });

    for (const team of teams) {
      const reply = await rpcClient(admin, { path: `/mcp/${team.name}` }).call("docs__whose");
      expect(reply.text).toBe(team.name);
    }
  });

  test("answer a stranger's key as if they did not exist, by path or by header", async () => {
    const [ours, theirs] = await Promise.all([newWorkspace(), newWorkspace()]);
    const owner = await newUser(ours, { role: "owner" });
    const ping = (name) => rpcClient(owner, { path: `/mcp/${name}` }).request("ping");

    const [own, other, none] = await Promise.all([ping(ours.name), ping(theirs.name), ping("no-such-team")]);

    expect([own.status, other.status]).toEqual([200, 404]);
    expect(other.raw.replace(theirs.name, "no-such-team")).toBe(none.raw);
    expect((await restClient(owner.key, { "x-workspace": theirs.name }).get("/api/users")).status).toBe(404);
  });

  test("confine a key that an instance admin made in them", async () => {
    const key = await newKey(await newWorkspace());

    expect((await key.get("/api/users")).status).toBe(200);
    expect((await key.get("/api/workspaces")).status).toBe(403);
    expect((await restClient(key.key, { "x-workspace": "default" }).get("/api/users")).status).toBe(404);
  });
});

describe.concurrent("roles", () => {
  test("a member administers nothing", async () => {
    const member = await newUser(await newWorkspace());

    for (const path of ["/api/users", "/api/servers", "/api/credentials"]) {
      expect(await member.get(path)).toMatchObject({ status: 403, body: { error: "Access denied" } });
    }
    expect((await member.patch(`/api/users/${member.id}`, { role: "admin" })).status).toBe(403);
  });

  test("an admin can neither make, change nor act as an owner", async () => {
    const team = await newWorkspace();
    const [owner, deputy] = await Promise.all([
      newUser(team, { role: "owner" }),
      newUser(team, { role: "admin" }),
    ]);

    const attempts = await Promise.all([
      deputy.post("/api/users", { email: "new@example.com", role: "owner" }),
      deputy.patch(`/api/users/${deputy.id}`, { role: "owner" }),
      deputy.patch(`/api/users/${owner.id}`, { role: "member" }),
      deputy.delete(`/api/users/${owner.id}`),
      deputy.post("/api/mcp/keys", { name: "theirs", user_id: owner.id }),
    ]);

    expect(attempts.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
  });

  test("of two owners who step down at once, one stays", async () => {
    const team = await newWorkspace();
    const owners = await Promise.all([newUser(team, { role: "owner" }), newUser(team, { role: "owner" })]);

    const replies = await Promise.all(
      owners.map(({ id }) => team.patch(`/api/users/${id}`, { role: "member" })),
    );

    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  });

  test("the first admin cannot be removed", async () => {
    const { user } = await ok(admin.get("/api/users/me"));
    expect((await admin.delete(`/api/users/${user.id}`)).body.error).toContain("PATCHBAY_ADMIN_KEY");
  });

  test("a demotion and a removal reach the person's key at once", async () => {
    const team = await newWorkspace();
    const [docs, person] = await Promise.all([newServer(team), newUser(team, { role: "admin" })]);
    expect(await rpcClient(person).toolNames(docs.name)).toHaveLength(3);

    await ok(team.patch(`/api/users/${person.id}`, { role: "member" }));
    expect(await rpcClient(person).toolNames(docs.name)).toEqual([]);
    expect((await person.get("/api/servers")).status).toBe(403);

    await ok(team.delete(`/api/users/${person.id}`));
    expect((await rpcClient(person).request("ping")).status).toBe(401);
  });

  test("an address is one person, in whatever case it is written", async () => {
    const team = await newWorkspace();
    await ok(team.post("/api/users", { email: " Someone@Example.com " }));

    expect((await team.post("/api/users", { email: "someone@example.com" })).status).toBe(409);
    expect((await team.post("/api/users", { email: "someone" })).body.fields).toHaveProperty("email");
    expect((await ok(team.get("/api/users"))).users).toMatchObject([
      { email: "someone@example.com", role: "member" },
    ]);
  });
});
