import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newServer, newUser, newWorkspace } from "../../support/setup.ts";

async function teamWithGroup() {
  const team = await newWorkspace();
  const docs = await newServer(team);
  const group = await ok(team.post("/api/groups", { name: "Writers", grants: [`${docs.name}@echo`] }));
  const person = await newUser(team, { groups: ["Writers"] });
  return { team, docs, group, person, tools: () => rpcClient(person).toolNames(docs.name) };
}

test("a member holds what their groups are granted, and can see why", async () => {
  const { team, docs, person, tools } = await teamWithGroup();

  expect(await tools()).toEqual([`${docs.name}__echo`]);
  expect(await ok(person.get("/api/users/me"))).toMatchObject({
    user: { name: person.email },
    signed_in_with: "key",
    groups: ["Writers"],
    grants: expect.arrayContaining([`${docs.name}@echo`]),
  });
  expect((await ok(team.get("/api/groups"))).groups).toMatchObject([{ member_ids: [person.id] }]);
});

test.for([
  [
    "leaving the group",
    ({ team, group, person }) => team.delete(`/api/groups/${group.id}/members/${person.id}`),
  ],
  ["editing the person", ({ team, person }) => team.patch(`/api/users/${person.id}`, { groups: [] })],
  ["emptying its grants", ({ team, group }) => team.patch(`/api/groups/${group.id}`, { grants: [] })],
  ["removing the group", ({ team, group }) => team.delete(`/api/groups/${group.id}`)],
])("%s takes a group's tools away", async ([, change]) => {
  const given = await teamWithGroup();
  expect(await given.tools()).toHaveLength(1);

  await ok(change(given));

  expect(await given.tools()).toEqual([]);
});

test("joining a group works at once", async () => {
  const { team, docs, group } = await teamWithGroup();
  const late = await newUser(team);
  expect(await rpcClient(late).toolNames(docs.name)).toEqual([]);

  await ok(team.put(`/api/groups/${group.id}/members/${late.id}`));

  expect((await rpcClient(late).call(`${docs.name}__echo`, { text: "hi" })).text).toBe("hi");
});

test("groups stay within their workspace, have distinct names and are for admins to manage", async () => {
  const { team, group, person } = await teamWithGroup();
  const other = await newWorkspace();
  const stranger = await newUser(other);

  expect((await team.put(`/api/groups/${group.id}/members/${stranger.id}`)).status).toBe(404);
  expect(
    (await other.patch(`/api/users/${stranger.id}`, { groups: ["Writers"] })).body.fields,
  ).toHaveProperty("groups");
  expect((await team.post("/api/groups", { name: "Writers" })).status).toBe(409);
  expect((await person.post("/api/groups", { name: "Mine" })).status).toBe(403);
});
