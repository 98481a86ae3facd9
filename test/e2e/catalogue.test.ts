import { expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { sdkClient } from "../support/clients/sdk.ts";
import { newServer } from "../support/make.ts";
import { library } from "../support/upstream/library.ts";
import { startEverything } from "./support/everything.ts";
import { startPatchbay } from "./support/patchbay.ts";

test("every isolate takes an unlisted link back to the server that gave it", async () => {
  const patchbay = await startPatchbay({ isolates: 2 });
  const run = () => ({ content: [{ type: "resource_link", name: "it", uri: "job://1" }] });
  const other = await newServer(patchbay.admin, library("other"));
  const jobs = await newServer(patchbay.admin, library("jobs", { tools: [{ name: "start", run }] }));

  await rpcClient(patchbay.admin).call(`${jobs.name}__start`);

  for (const isolate of patchbay.each(patchbay.admin)) {
    const { result } = await rpcClient(isolate).request("resources/read", { uri: "job://1" });
    expect(result.contents).toEqual([{ uri: "job://1", text: "jobs job://1" }]);
  }
  await Promise.all([other.stop(), jobs.stop()]);
});

test("the reference server, registered twice, is searched, called and read through one URL", async () => {
  const [patchbay, url] = await Promise.all([startPatchbay(), startEverything()]);
  for (const name of ["one", "two"]) await ok(patchbay.admin.post("/api/servers", { name, url }));
  const client = await sdkClient(patchbay.admin, { path: "/mcp?tools=search&grants=one,two" });

  const found = await client.callTool({ name: "search_tools", arguments: { query: "resource links" } });
  const { name } = JSON.parse(found.content[0].text).tools[0];
  const { content } = await client.callTool({
    name: "call_tool",
    arguments: { name, arguments: { count: 2 } },
  });
  const links = content.filter(({ type }) => type === "resource_link");

  expect(links).toHaveLength(2);
  for (const { uri } of [...links, ...(await client.listResources()).resources])
    expect((await client.readResource({ uri })).contents[0].uri).toBe(uri);
  expect((await client.getPrompt({ name: "two__simple-prompt" })).messages).toHaveLength(1);
});
