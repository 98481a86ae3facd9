import { describe, expect, test } from "vitest";
import { GENERATIONS, rpcClient } from "../../support/clients/rpc.ts";
import { sdkClient } from "../../support/clients/sdk.ts";
import { auditedCalls, newKey, newServer, newWorkspace } from "../../support/setup.ts";
import { library } from "../../support/upstream/library.ts";

const completion = (name) => ({ ref: { type: "ref/prompt", name }, argument: { name: "tone", value: "k" } });

describe.each(GENERATIONS)("a %s client", (generation) => {
  test.each(["sessions", "modern"])("lists, gets and completes the prompts of a %s server", async (kind) => {
    const team = await newWorkspace();
    await newServer(team, library("docs", { kind, prompts: ["review"] }), { name: "docs" });
    await newServer(team, library("other", { prompts: ["review"] }));
    const key = await newKey(team, { grants: ["docs"] });
    const names = {
      "/mcp": "docs__review",
      [`/mcp/${team.name}`]: "docs__review",
      "/mcp-proxy/docs": "review",
    };

    for (const [path, name] of Object.entries(names)) {
      const client = await sdkClient(key, { generation, path });
      expect((await client.listPrompts()).prompts).toEqual([{ name, description: "docs" }]);
      const { messages } = await client.getPrompt({ name, arguments: { tone: "kind" } });
      expect(messages[0].content.text).toBe('docs review {"tone":"kind"}');
      expect((await client.complete(completion(name))).completion.values).toEqual(["docs review k"]);
    }
  });
});

test("a prompt whose name clients would refuse is published under a safe one, and audited under its own", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team, library("docs", { prompts: ["code review/v2"] }));
  const client = rpcClient(team);

  const [{ name }] = (await client.request("prompts/list")).result.prompts;
  await client.request("prompts/get", { name });

  expect(name).toMatch(/^[\w-]{1,48}$/);
  expect(await auditedCalls(team, { server: docs.name })).toMatchObject([
    { method: "prompts/get", tool_name: "code review/v2", result_summary: "user: docs code review/v2 {}" },
  ]);
});

test("a grant of some tools includes no prompt, which answers as one that does not exist", async () => {
  const team = await newWorkspace();
  const docs = await newServer(team, library("docs", { prompts: ["review"] }), { name: "docs" });
  const client = rpcClient(await newKey(team, { grants: ["docs@read+add"] }));

  expect((await client.request("prompts/list")).result.prompts).toEqual([]);
  for (const name of ["docs__review", "docs__none"]) {
    const error = { code: -32602, message: `Unknown prompt: ${name}` };
    expect((await client.request("prompts/get", { name })).error).toEqual(error);
    expect((await client.request("completion/complete", completion(name))).error).toEqual(error);
  }
  expect([...docs.received("prompts/get"), ...docs.received("completion/complete")]).toEqual([]);
  await auditedCalls(team, { server: "docs", outcome: "denied" }, 2);
});

test("a secret in a prompt's arguments, or in one being completed, stays out of the audit", async () => {
  const team = await newWorkspace();
  const script = { "completion/complete": () => Response.error(), "prompts/get": () => Response.error() };
  await newServer(team, library("docs", { prompts: ["login"], script }), { name: "docs" });
  const client = rpcClient(team);

  await client.request("prompts/get", { name: "docs__login", arguments: { password: "hunter2" } });
  const argument = { name: "password", value: "hunter2" };
  await client.request("completion/complete", { ...completion("docs__login"), argument });

  for (const { arguments_json } of await auditedCalls(team, { server: "docs" }, 2)) {
    expect(arguments_json).toContain("password");
    expect(arguments_json).not.toContain("hunter2");
  }
});

test("a server without completion completes to nothing, and a bad reference is explained", async () => {
  const team = await newWorkspace();
  await newServer(team, library("docs", { prompts: ["review"], completes: false }), { name: "docs" });
  const complete = (params) => rpcClient(team).request("completion/complete", params);

  expect((await complete(completion("docs__review"))).result).toEqual({ completion: { values: [] } });
  expect((await complete({ ref: { type: "ref/tool" } })).error.message).toContain('needs a "ref"');
});
