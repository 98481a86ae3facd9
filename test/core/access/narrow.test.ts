import { expect, test } from "vitest";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newKey, newServer, newWorkspace } from "../../support/setup.ts";
import { library } from "../../support/upstream/library.ts";

async function twoServers() {
  const team = await newWorkspace();
  await newServer(team, library("docs", { prompts: ["review"], instructions: "Cite." }), { name: "docs" });
  await newServer(team, {}, { name: "wiki" });
  return team;
}

const at = (actor, query) => rpcClient(actor, { path: `/mcp?${query}` });

test("a URL lists what its grants name, however they are written", async () => {
  const team = await twoServers();
  const spellings = [
    "grants=docs@echo+add,wiki@read",
    "grants=docs%40echo%2Badd%2C%20wiki%40read",
    "grants=docs@read+docs__add&grants=wiki@echo",
    "grants=docs@echo+add+gone,wiki@read,removed",
  ];

  for (const query of spellings)
    expect((await at(team, query).toolNames()).sort()).toEqual(["docs__add", "docs__echo", "wiki__echo"]);
});

test("it narrows calls, search, prompts and instructions as well, and only on that URL", async () => {
  const team = await twoServers();
  const client = at(team, "grants=wiki&tools=search");

  expect((await client.initialize()).result.instructions).not.toContain("docs");
  expect((await client.call("search_tools", { query: "echo" })).text).not.toContain("docs__");
  expect((await client.call("docs__echo")).error.code).toBe(-32602);
  expect((await client.request("prompts/list")).result.prompts).toEqual([]);
  expect((await client.call("wiki__echo", { text: "hi" })).text).toBe("hi");
  expect((await rpcClient(team).call("docs__echo", { text: "hi" })).text).toBe("hi");
});

test("it never gives more than the key holds", async () => {
  const client = at(await newKey(await twoServers(), { grants: ["docs@echo"] }), "grants=docs,wiki");

  expect(await client.toolNames()).toEqual(["docs__echo"]);
  for (const name of ["docs__add", "wiki__echo"]) expect((await client.call(name)).error.code).toBe(-32602);
});

test("a value that is malformed or gives nothing is refused with the reason", async () => {
  const key = await newKey(await twoServers(), { grants: ["docs"] });
  const reasons = {
    "": "must start with a server's name",
    "docs@": "lacks a group or a tool",
    "docs+wiki": "must start with a server's name",
    "docs@ecko": "names no server or tool that this key holds",
    dcos: "names no server or tool that this key holds",
    wiki: "names no server or tool that this key holds",
  };

  for (const [value, reason] of Object.entries(reasons)) {
    const { status, raw } = await at(key, `grants=${value}`).request("tools/list");
    expect([status, raw]).toEqual([400, expect.stringContaining(reason)]);
  }
});
