import { gzipSync } from "fflate";
import { unpackTar } from "modern-tar";
import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { tarOf } from "../../support/git-host.ts";
import { auditedCalls, newUser } from "../../support/setup.ts";
import { teamWithAgent } from "./team.ts";

const FILES = "/api/agents/helper/files";
const pathsOf = async (team) => (await ok(team.get(FILES))).files.map(({ path }) => path);

test("a file is written, read in pages, listed and deleted", async () => {
  const { team } = await teamWithAgent();
  await ok(team.put(FILES, { path: "./notes/é.md", content: "abc😀def" }));
  await ok(team.put(FILES, { path: "logo", content_base64: "/wAB" }));
  const read = (query) => ok(team.get(`${FILES}/content?${new URLSearchParams(query)}`));

  expect(await read({ path: "notes/é.md", limit: 4 })).toMatchObject({
    content: "abc",
    next_offset: 3,
    size: 10,
  });
  expect(await read({ path: "notes/é.md", offset: 3 })).toMatchObject({
    content: "😀def",
    next_offset: null,
  });
  expect(await read({ path: "logo" })).toMatchObject({ encoding: "base64", content: "/wAB" });
  await ok(team.delete(`${FILES}?path=logo`));
  expect(await pathsOf(team)).toEqual(["notes/é.md"]);
  expect((await team.delete(`${FILES}?path=logo`)).status).toBe(404);
});

test("paths stay inside the store, and a file is never also a folder", async () => {
  const { team } = await teamWithAgent();
  const write = async (path) => (await team.put(FILES, { path, content: "" })).status;
  for (const path of ["../x", "a/../../x", "/x", "a\\b", "C:x", "a//b", "a/", "", "a\0b", "x".repeat(256)])
    expect(await write(path), path).toBe(400);

  expect([await write("a/b"), await write("a"), await write("a/b/c"), await write("a/bc")]).toEqual([
    200, 409, 409, 200,
  ]);
});

test("the store's limits hold against writes that race", async () => {
  const { team } = await teamWithAgent();
  const content = "x".repeat(2 * 1024 * 1024);
  const replies = await Promise.all(["a", "b", "c"].map((path) => team.put(FILES, { path, content })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 413]);
  await ok(team.put(FILES, { path: (await pathsOf(team))[0], content }));

  const many = Object.fromEntries(Array.from({ length: 199 }, (_, at) => [`data/${at}`, "x"]));
  const tar_base64 = (await tarOf(many)).toBase64();
  expect((await team.post("/api/agents/helper/data/import", { tar_base64 })).text).toContain("200 files");
  expect(await pathsOf(team)).toHaveLength(2);
});

test("an agent keeps files between runs by audited calls, and cannot reach another's", async () => {
  const calls = {
    write: { call: "write_agent_file", with: { path: "memo", content: "remember" } },
    read: { call: "read_agent_file", with: { path: "memo" } },
    pry: { call: "read_agent_file", with: { agent_name: "helper", path: "memo" } },
  };
  const { team, chat, model } = await teamWithAgent(({ message, results }) => results[0] ?? [calls[message]]);
  await ok(team.post("/api/agents", { name: "other" }));

  await chat("write");
  expect(JSON.parse(await chat("read")).content).toBe("remember");
  expect(await chat("pry", "other")).toContain("does not have permission");
  expect(model.prompts[0].tools).toEqual(expect.arrayContaining(["list_agent_files", "read_skill_file"]));
  expect(await auditedCalls(team, { tool: "write_agent_file" })).toMatchObject([
    { outcome: "success", agent_id: expect.any(String) },
  ]);
});

test("an operator has no file tools, and another member no access", async () => {
  const { team } = await teamWithAgent();
  const reply = await rpcClient(team).call("list_agent_files", { agent_name: "helper" });
  expect(reply.error.message).toContain("Unknown tool");
  const listed = JSON.stringify(await rpcClient(team).request("tools/list"));
  expect(listed).toContain("export_agent_data");
  expect(listed).not.toMatch(/_agent_file|read_skill_file/);
  expect((await (await newUser(team)).get(FILES)).status).toBe(403);
});

test("an export restores on another agent", async () => {
  const { team, tool } = await teamWithAgent();
  const long = `${"déjà/".repeat(30)}vu.bin`;
  await ok(team.put(FILES, { path: long, content_base64: "/wAB" }));
  await ok(team.put(FILES, { path: "empty", content: "" }));
  await ok(team.post("/api/agents", { name: "twin" }));

  const { tar_base64 } = await tool("export_agent_data", { name: "helper" });

  const entries = await unpackTar(Uint8Array.fromBase64(tar_base64));
  expect(entries.map(({ header }) => header.name)).toEqual([`data/${long}`, "data/empty", "manifest.json"]);
  expect(await tool("import_agent_data", { name: "twin", tar_base64 })).toMatchObject({
    restored: [long, "empty"],
    skipped: [],
  });
  expect((await ok(team.get(`/api/agents/twin/files/content?path=${long}`))).content).toBe("/wAB");
});

test("an import takes plain files under data/ only, and refuses what is broken or swells", async () => {
  const { team, tool } = await teamWithAgent();
  const restore = (bytes) => tool("import_agent_data", { name: "helper", tar_base64: bytes.toBase64() });
  const link = { header: { name: "data/link", type: "symlink", linkname: "../outside", size: 0 } };
  const tar = await tarOf({ "./data/kept": "x".repeat(2000), "other/x": "", "data/._kept": "" }, [link]);

  expect(await restore(gzipSync(tar))).toMatchObject({
    restored: ["kept"],
    skipped: ["data/link", "other/x"],
  });
  expect((await restore(tar.subarray(0, 1000))).error).toContain("not a whole");
  expect((await restore(gzipSync(await tarOf({ "data/big": new Uint8Array(9e6) })))).code).toBe("too_large");
  expect((await tool("import_agent_data", { name: "helper", tar_base64: "%%" })).error).toContain(
    "not base64",
  );
  expect(await pathsOf(team)).toEqual(["kept"]);
});
