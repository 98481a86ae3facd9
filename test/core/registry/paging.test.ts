import { describe, expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newServer, newWorkspace } from "../../support/setup.ts";
import { library } from "../../support/upstream/library.ts";
import { resultReply } from "../../support/upstream/start.ts";

const LISTS = [
  ["prompts/list", "prompts", (name) => ({ name })],
  ["resources/list", "resources", (name) => ({ name, uri: `doc://${name}` })],
  ["resources/templates/list", "resourceTemplates", (name) => ({ name, uriTemplate: `doc://${name}/{id}` })],
];

describe.each(LISTS)("an upstream's %s", (method, member, entry) => {
  const entries = Array.from({ length: 101 }, (_, index) => entry(`n${index}`));
  const inPages = (message) => {
    const start = Number(message.params.cursor ?? 0);
    const nextCursor = start + 50 < entries.length ? String(start + 50) : undefined;
    return resultReply(message, { [member]: entries.slice(start, start + 50), nextCursor });
  };
  const listed = async (team) => (await rpcClient(team).request(method)).result[member];

  test("is read to its last page, and kept when a later sync fails on the second", async () => {
    const team = await newWorkspace();
    const docs = await newServer(team, library("docs", { script: { [method]: inPages } }));
    expect(await listed(team)).toHaveLength(101);

    docs.script[method] = (message) =>
      message.params.cursor ? new Response("", { status: 500 }) : inPages(message);
    await team.post(`/api/servers/${docs.name}/sync`);

    expect((await ok(team.get(`/api/servers/${docs.name}`))).sync_error).toContain("500");
    expect(await listed(team)).toHaveLength(101);
  });

  test("ends with a warning and no duplicates when a cursor repeats", async () => {
    const team = await newWorkspace();
    const forEver = (message) => resultReply(message, { [member]: entries.slice(0, 2), nextCursor: "again" });

    const docs = await newServer(team, library("docs", { script: { [method]: forEver } }));

    expect(await listed(team)).toHaveLength(2);
    expect(docs.registered.warnings).toEqual([expect.stringContaining(`${method} repeated a cursor`)]);
  });
});
