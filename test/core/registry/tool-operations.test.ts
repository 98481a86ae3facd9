import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { auditedCalls, newKey, newServer, newUser, newWorkspace } from "../../support/setup.ts";

async function docsServer(options = {}) {
  const team = await newWorkspace();
  const docs = await newServer(team, options, { name: "docs" });
  return {
    team,
    docs,
    edit: (tool, changes) => team.patch(`/api/servers/docs/tools/${encodeURIComponent(tool)}`, changes),
    sync: () => ok(team.post("/api/servers/docs/sync")),
  };
}

const search = async (actor, query) =>
  (await rpcClient(actor, { path: "/mcp?tools=search&grants=docs" }).call("search_tools", { query })).text;

test("a renamed tool keeps its grants and its name in the audit, through syncs, until it is restored", async () => {
  const { team, docs, edit, sync } = await docsServer();
  const key = await newKey(team, { grants: ["docs@echo"] });
  const client = rpcClient(key);

  await ok(edit("echo", { alias: "parrot" }));
  docs.tools[0].description = "Changed";
  await sync();

  expect(await client.toolNames()).toEqual(["docs__parrot"]);
  expect(await rpcClient(key, { path: "/mcp-proxy/docs" }).toolNames()).toEqual(["parrot"]);
  expect((await client.call("docs__parrot", { text: "hi" })).text).toBe("hi");
  expect((await client.call("docs__echo")).error.code).toBe(-32602);
  await auditedCalls(team, { tool: "echo", outcome: "success" });
  expect(await search(key, "parrots")).toContain("docs__parrot");

  await ok(edit("echo", { alias: null }));
  expect(await client.toolNames()).toEqual(["docs__echo"]);
});

test("a new description is listed and searched, whatever characters the tool's name has", async () => {
  const { team, edit } = await docsServer({ tools: [{ name: "files/read 100%", description: "Original" }] });
  const description = async () =>
    (await rpcClient(team, { path: "/mcp-proxy/docs" }).request("tools/list")).result.tools[0].description;

  await ok(edit("files/read 100%", { description: "Opens the handbook" }));
  expect(await description()).toBe("Opens the handbook");
  expect(await search(team, "handbook")).toContain("docs__files_read");

  await ok(edit("files/read 100%", { description: null }));
  expect(await description()).toBe("Original");
});

test("a hidden tool is refused on every path, even to an admin, and stays hidden if it leaves and returns", async () => {
  const { team, docs, edit, sync } = await docsServer();
  await ok(edit("echo", { hidden: true }));
  const echo = docs.tools.shift();
  await sync();
  docs.tools.push(echo);
  await sync();

  const replies = [
    await rpcClient(team).call("docs__echo"),
    await rpcClient(team, { path: "/mcp-proxy/docs" }).call("echo"),
    await rpcClient(team, { path: "/mcp?tools=search" }).call("call_tool", { name: "docs__echo" }),
  ];

  expect(replies.map(({ error }) => error.code)).toEqual([-32602, -32602, -32602]);
  expect(await rpcClient(team).toolNames("docs")).toEqual(["docs__add", "docs__fail"]);
  expect(await search(team, "echo")).not.toContain("docs__echo");
  await auditedCalls(team, { server: "docs", tool: "echo", outcome: "denied" }, 3);

  await ok(edit("echo", { hidden: false }));
  expect((await rpcClient(team).call("docs__echo", { text: "hi" })).text).toBe("hi");
});

test("a new tool with the name that another was given takes neither its place nor its calls", async () => {
  const { team, docs, edit, sync } = await docsServer({ tools: [{ name: "find" }] });
  await ok(edit("find", { alias: "search" }));
  docs.tools.push({ name: "search" });
  await sync();

  for (const [path, renamed] of [
    ["/mcp?grants=docs", "docs__search"],
    ["/mcp-proxy/docs", "search"],
  ]) {
    const client = rpcClient(team, { path });
    const newcomer = (await client.toolNames()).find((name) => name !== renamed);
    expect((await client.call(renamed)).text).toBe("find {}");
    expect((await client.call(newcomer)).text).toBe("search {}");
  }
});

test("as a server changes, only a whole-server grant widens by itself", async () => {
  const { team, docs, edit, sync } = await docsServer();
  const [whole, reader, named] = await Promise.all(
    ["docs", "docs@read", "docs@add"].map(async (grant) =>
      rpcClient(await newKey(team, { grants: [grant] })),
    ),
  );

  docs.tools.push({ name: "delete" });
  docs.tools[0].annotations = { readOnlyHint: false };
  docs.tools[1].annotations = { readOnlyHint: true };
  await sync();

  expect(await whole.toolNames()).toContain("docs__delete");
  expect(await named.toolNames()).toEqual(["docs__add"]);
  expect(await reader.toolNames()).toEqual([]);
  for (const name of ["docs__echo", "docs__add"]) expect((await reader.call(name)).error.code).toBe(-32602);
  const { tools } = await ok(team.get("/api/servers/docs"));
  expect(tools.filter((tool) => tool.read_only_unreviewed)).toMatchObject([{ name: "add" }]);

  await ok(edit("add", { read_only: true }));
  expect(await reader.toolNames()).toEqual(["docs__add"]);
});

test("an edit that cannot be made says why and changes nothing", async () => {
  const { team, edit } = await docsServer();
  const member = await newUser(team, { grants: ["docs"] });

  expect(await edit("echo", { alias: "add", hidden: true })).toMatchObject({ status: 409 });
  expect((await edit("echo", { alias: "no spaces" })).body.error).toContain("alias");
  expect((await edit("add", { read_only: true })).body.error).toContain("does not mark");
  expect((await edit("echo", {})).body.error).toContain("at least one field");
  expect(await edit("none", { hidden: true })).toMatchObject({ status: 404 });
  expect(await member.patch("/api/servers/docs/tools/echo", { hidden: true })).toMatchObject({ status: 403 });
  expect(await rpcClient(team).toolNames("docs")).toEqual(["docs__add", "docs__echo", "docs__fail"]);
});
